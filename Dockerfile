FROM python:3.13-slim

WORKDIR /app
COPY . .
RUN pip install --no-cache-dir . && useradd --create-home fifa
USER fifa
WORKDIR /home/fifa

EXPOSE 8050
HEALTHCHECK --start-period=30s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8050/health', timeout=5)"]
# It prints an address with a token. Arguments after the image's name, such as a file, go to `serve`.
ENTRYPOINT ["fifa-dash", "serve", "--host", "0.0.0.0", "--port", "8050", "--no-browser"]
