apiVersion: v1
kind: Service
metadata:
  name: deepseed
spec:
  type: LoadBalancer # it must pass TCP through, since certificates are pinned
  externalTrafficPolicy: Local # keeps clients' addresses, by which the node shares itself out
  selector: {app.kubernetes.io/name: deepseed}
  ports:
    - {name: clients, port: 7400, targetPort: clients}
    - {name: peers, port: 7401, targetPort: peers}
---
apiVersion: v1
kind: Service
metadata:
  name: deepseed-metrics
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: deepseed}
  ports:
    - {name: metrics, port: 9740, targetPort: metrics}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: deepseed
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: deepseed}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: clients}, {port: peers}]
    - ports: [{port: metrics}]
      from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
