# The image for `clustersim sweep --emit kubernetes`.
#   podman build -t clustersim:0.1.0 .

# Both stages must use the same Debian release, so that the libraries match.
FROM docker.io/library/gcc:16-trixie AS build
WORKDIR /source
COPY scripts/setup.sh scripts/
RUN scripts/setup.sh build
COPY Makefile ./
COPY include include
COPY packaging packaging
COPY sim sim
COPY policies policies
RUN mkdir -p examples tests/policies/plugin/modules && make -s CC=gcc -j"$(nproc)"

FROM docker.io/library/debian:trixie-slim
RUN apt-get -qq update \
    && apt-get -qq install --no-install-recommends libarchive13t64 libcsv3 libdeflate0 \
        libglib2.0-0t64 \
        libgsl28 libhdf5-310 libhdf5-hl-310 libjansson4 libsqlite3-0 libyaml-0-2 tzdata zlib1g \
    && rm -rf /var/lib/apt/lists
COPY --from=build /source/build/clustersim /usr/local/bin/
ENTRYPOINT ["clustersim"]
