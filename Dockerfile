FROM python:3.11-slim

COPY pyproject.toml constraints.txt README.md LICENSE /source/
COPY schemas /source/schemas
COPY engine /source/engine
COPY ingest /source/ingest
COPY dashboard /source/dashboard
COPY app /source/app
RUN pip install --no-cache-dir --constraint /source/constraints.txt /source \
    && rm -rf /source \
    && useradd --create-home --uid 10001 ostensive \
    && install --directory --owner ostensive --mode 700 /data

USER ostensive
WORKDIR /home/ostensive
ENV OSTENSIVE_DATA=/data PYTHONUNBUFFERED=1
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["ostensive"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
