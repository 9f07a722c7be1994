"""Certificates for servers on loopback."""

import subprocess


def self_signed(directory, name):
    """Returns the files of a certificate for one subjectAltName, and of its key."""
    stem = directory / name.replace(":", "-")
    certificate, key = f"{stem}.crt", f"{stem}.key"
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", f"/O={name}"]
        + ["-addext", f"subjectAltName={name}", "-keyout", key, "-out", certificate],
        capture_output=True,
        check=True,
    )
    return certificate, key
