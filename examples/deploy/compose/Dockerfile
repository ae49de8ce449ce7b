# Untried. Add your own tasks, and the programs that your workflows run.
FROM python:3.11-slim
COPY pyproject.toml README.md /source/
COPY apps /source/apps
COPY config /source/config
COPY templates /source/templates
COPY examples /source/examples
RUN pip install --no-cache-dir "/source[postgres]" && useradd --create-home sluiceway
USER sluiceway
WORKDIR /home/sluiceway
