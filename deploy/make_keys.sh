#!/usr/bin/env sh
# Makes the certificate and key that every part of one Dask cluster shares. Usage: make_keys.sh FOLDER
set -eu
umask 077
mkdir -p "$1"
openssl req -x509 -newkey rsa:3072 -nodes -days 825 -subj /CN=patrec -keyout "$1/dask.pem" -out "$1/dask.crt" 2>/dev/null
cat "$1/dask.crt" >>"$1/dask.pem"
