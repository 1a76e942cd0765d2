FROM python:3.11-slim

# PyPI's torch includes CUDA, so this one image also serves the GPU worker.
COPY requirements.txt /source/
RUN pip install --no-cache-dir -r /source/requirements.txt
COPY . /source/
RUN pip install --no-cache-dir /source && rm -r /source

RUN useradd --create-home tagsite && install -d -o tagsite -m 700 /data
USER tagsite
ENV TAGSITE_HOME=/data HF_HOME=/data/huggingface
EXPOSE 8000
CMD ["tagsite", "serve", "--host=0.0.0.0"]
