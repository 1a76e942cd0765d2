ARG BASE=python:3.11-slim
FROM $BASE

RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 && rm -r /var/lib/apt/lists
RUN python -m venv /opt/tagsite
ENV PATH=/opt/tagsite/bin:$PATH PIP_NO_CACHE_DIR=1

# PyPI's torch brings about 3 GB of CUDA. https://download.pytorch.org/whl/cpu has one without it.
ARG TORCH_INDEX=
COPY requirements.txt /source/
RUN if [ -n "$TORCH_INDEX" ]; then \
      pip install --no-deps --index-url "$TORCH_INDEX" "$(grep ^torch== /source/requirements.txt)"; fi
RUN pip install --only-binary=:all: -r /source/requirements.txt
COPY . /source/
RUN pip install /source && rm -r /source

RUN useradd --create-home tagsite && install -d -o tagsite -m 700 /data
USER tagsite
ENV TAGSITE_HOME=/data HF_HOME=/data/huggingface
EXPOSE 8000
CMD ["tagsite", "serve", "--host=0.0.0.0"]
