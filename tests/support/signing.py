"""Certificates for signing, and what the C2PA library reads back."""

import runpy

import c2pa
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from helpers import ROOT

GENERATED = "http://cv.iptc.org/newscodes/digitalsourcetype/trainedAlgorithmicMedia"
certificate = runpy.run_path(ROOT / "examples" / "make_certificate.py")["certificate"]


def pair(folder, key=None, **details):
    """The paths of a new certificate and its key."""
    key = key or ec.generate_private_key(ec.SECP256R1())
    (folder / "cert.pem").write_bytes(certificate(key, **details))
    (folder / "key.pem").write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    return folder / "cert.pem", folder / "key.pem"


def verdict(path):
    """The state of the file's credentials and the source that they name, or None if it has none."""
    if (reader := c2pa.Reader.try_create(str(path))) is None:
        return None
    with reader:
        [actions] = (one for one in reader.get_active_manifest()["assertions"] if "actions" in one["label"])
        return reader.get_validation_state(), actions["data"]["actions"][0]["digitalSourceType"]
