# Not a claim template: a second pod would then get a disk of its own, and be a twin with the same keys.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: deepseed-data
spec:
  accessModes: [ReadWriteOncePod]
  resources:
    requests: {storage: 100Gi}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: deepseed
spec:
  replicas: 1
  serviceName: deepseed-metrics
  selector:
    matchLabels: {app.kubernetes.io/name: deepseed}
  template:
    metadata:
      labels: {app.kubernetes.io/name: deepseed}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # their variables could pass for the node's settings
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: join
          image: deepseed-node
          # Only onto an empty disk: the node rewrites its identity when it rotates its keys.
          command:
            - sh
            - -euc
            - |
              umask 077
              mkdir -p data
              for file in network.json identity.json; do
                [ ! -e data/$file ] || continue
                cat /etc/deepseed-join/$file >data/.joining
                sync data/.joining
                mv data/.joining data/$file
              done
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 10m, memory: 16Mi}
            limits: {memory: 64Mi}
          volumeMounts:
            - {name: data, mountPath: /var/lib/deepseed}
            - {name: join, mountPath: /etc/deepseed-join, readOnly: true}
      containers:
        - name: node
          image: deepseed-node
          env:
            - {name: DEEPSEED_CONFIG, value: /etc/deepseed/node.toml}
          ports:
            - {name: clients, containerPort: 7400}
            - {name: peers, containerPort: 7401}
            - {name: metrics, containerPort: 9740}
          # Kubernetes' gRPC probe does not speak TLS.
          readinessProbe:
            tcpSocket: {port: clients}
          # Metrics read the database, so this finds a node that hangs.
          livenessProbe:
            httpGet: {path: /metrics, port: metrics}
            periodSeconds: 30
            timeoutSeconds: 20
            failureThreshold: 10
          securityContext: *confined
          resources:
            requests: {cpu: 250m, memory: 1Gi}
            limits: {memory: 1Gi}
          volumeMounts:
            - {name: data, mountPath: /var/lib/deepseed}
            - {name: settings, mountPath: /etc/deepseed, readOnly: true}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: deepseed-data}
        - name: settings
          configMap: {name: deepseed-settings}
        - name: join
          secret: {secretName: deepseed-join, optional: true, defaultMode: 0440}
