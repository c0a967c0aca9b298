ARG BASE_IMAGE=python:3.14-slim
FROM ${BASE_IMAGE}

WORKDIR /src
COPY requirements.txt .
RUN pip install --no-cache-dir --only-binary :all: -r requirements.txt
COPY . .
RUN pip install --no-cache-dir --no-deps . \
    && useradd --uid 10001 --no-create-home variantry \
    && install -d -o variantry /data

USER 10001
# The default SQLite file lands in the working folder.
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz', timeout=5)"]
ENTRYPOINT ["variantry"]
CMD ["serve", "--host", "0.0.0.0"]
