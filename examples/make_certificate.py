"""Writes cert.pem and key.pem, for trying --sign. Readers find such a signature valid, and its signer unknown.

python examples/make_certificate.py
talk --image examples/face.png --audio examples/line.wav --sign cert.pem key.pem
"""

import os
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat


def certificate(key: Any, days: int = 365, extras: Sequence[x509.ExtensionType] = ()) -> bytes:
    """C2PA refuses one that signed itself, so this comes from an authority that is then thrown away."""
    authority, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    only_signing = x509.KeyUsage(True, False, False, False, False, False, False, False, False)
    draft = (
        x509.CertificateBuilder()
        .subject_name(x509.Name.from_rfc4514_string("CN=Test signer,O=Test"))
        .issuer_name(x509.Name.from_rfc4514_string("CN=Test authority,O=Test"))
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=2))
        .not_valid_after(now + timedelta(days=days))
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(only_signing, critical=True)
        .add_extension(x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.EMAIL_PROTECTION]), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(authority.public_key()), critical=False)
    )
    for extra in extras:
        draft = draft.add_extension(extra, critical=False)
    return draft.sign(authority, hashes.SHA256()).public_bytes(Encoding.PEM)


if __name__ == "__main__":
    secret = ec.generate_private_key(ec.SECP256R1())
    if os.path.exists("cert.pem") or os.path.exists("key.pem"):
        raise SystemExit("cert.pem or key.pem is here already. Run this in another folder.")
    with open("cert.pem", "xb") as public, open("key.pem", "xb") as private:
        os.chmod(private.name, 0o600)
        public.write(certificate(secret))
        private.write(secret.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
