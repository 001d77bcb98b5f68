# `talk serve`, for a CPU. See docs/integrations.md.
FROM python:3.11-slim AS build
RUN python -m venv /opt/talkinghead
ENV PATH=/opt/talkinghead/bin:$PATH PIP_NO_CACHE_DIR=1
# PyPI's torch would bring gigabytes of CUDA libraries.
RUN pip install --no-deps torch==2.13.0+cpu || pip install --no-deps --index-url https://download.pytorch.org/whl/cpu torch
COPY . /source
ARG EXTRAS=studio,captions,text,sign
RUN pip install --prefer-binary "/source[$EXTRAS]"

FROM python:3.11-slim
# For captions in other scripts, and emoji.
RUN apt-get update \
    && apt-get install -y --no-install-recommends fonts-noto-core fonts-noto-cjk fonts-noto-color-emoji \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 1000 --create-home talk && install -d -o talk -g talk /data
COPY --from=build /opt/talkinghead /opt/talkinghead
# Downloaded models and compiled kernels stay in the volume, beside the jobs.
ENV PATH=/opt/talkinghead/bin:$PATH XDG_CACHE_HOME=/data/cache
USER 1000
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/healthz')"]
# On this address, it refuses to start without TALKINGHEAD_TOKEN.
ENTRYPOINT ["talk", "serve", "--host", "0.0.0.0", "--data", "/data/jobs"]
