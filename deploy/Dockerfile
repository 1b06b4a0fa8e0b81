# From the top of the checkout: docker build -f deploy/Dockerfile -t deepseed-node .
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build
ARG EXTRAS=
COPY . /source
RUN /source/deploy/install.sh /opt/deepseed "$EXTRAS"

# Only the installation crosses over, so no layer of the image has ever held the `seed` package.
FROM ${BASE}
COPY --from=build /opt/deepseed /opt/deepseed
RUN useradd --uid 10001 --user-group --home-dir /var/lib/deepseed --no-create-home deepseed \
    && install -d -o 10001 -g 10001 -m 700 /var/lib/deepseed
ENV PATH=/opt/deepseed/bin:$PATH DEEPSEED_NODE_LOG_FORMAT=json
USER 10001:10001
WORKDIR /var/lib/deepseed
VOLUME /var/lib/deepseed
EXPOSE 7400 7401
ENTRYPOINT ["deepseed"]
CMD ["node", "run", "/var/lib/deepseed/data"]
