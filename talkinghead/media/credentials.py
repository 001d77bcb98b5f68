"""Signed C2PA Content Credentials, which say that a file was generated."""

import io
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

import c2pa
from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.asymmetric.types import PrivateKeyTypes
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat
from PIL import Image

from talkinghead import __version__
from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import StrPath, check_input, replacing
from talkinghead.core.files.text import read_text
from talkinghead.media.provenance import SOURCE_TYPE

# C2PA has no place for its manifest in a WebM.
_TYPES = {
    ".mp4": "video/mp4",
    ".mov": "video/quicktime",
    ".gif": "image/gif",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".png": "image/png",
    ".wav": "audio/wav",
}
_US = {"name": "talkinghead", "version": __version__}
_CREATED = {"action": "c2pa.created", "digitalSourceType": SOURCE_TYPE, "softwareAgent": _US}
_MANIFEST = {"claim_generator_info": [_US], "assertions": [{"label": "c2pa.actions", "data": {"actions": [_CREATED]}}]}
_OFFLINE = {
    "core": {"allowed_network_hosts": []},
    "verify": {"ocsp_fetch": False, "remote_manifest_fetch": False},
    "builder": {"thumbnail": {"enabled": False}},
}
_CURVES = {"secp256r1": "es256", "secp384r1": "es384", "secp521r1": "es512"}
_MAX_BYTES = 1_000_000


class Signer:
    """Takes a chain of certificates and its private key, both in PEM. Threads may share it."""

    def __init__(self, certificate: StrPath, key: StrPath) -> None:
        chain, secret = _chain(certificate), _key(key)
        own = next((one for one in chain if one.public_key() == secret.public_key()), None)
        if own is None:
            raise InputError(f"{key}: this is not the key of {certificate}. Give the pair that belongs together.")
        if not own.not_valid_before_utc <= datetime.now(UTC) <= own.not_valid_after_utc:
            span = f"{own.not_valid_before_utc:%Y-%m-%d} to {own.not_valid_after_utc:%Y-%m-%d}"
            raise InputError(f"{certificate}: the certificate holds from {span}. Give one that holds today.")
        self._certificate, self._algorithm = certificate, _algorithm(secret, key)
        self._chain = b"".join(one.public_bytes(Encoding.PEM) for one in sorted(chain, key=lambda one: one is not own))
        self._key = secret.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, serialization.NoEncryption())
        # Only signing tells whether C2PA accepts a certificate, and that should not come after a long render.
        Image.new("RGB", (1, 1)).save(dot := io.BytesIO(), "PNG")
        try:
            self._sign(".png", dot, io.BytesIO())
        except c2pa.C2paError as error:
            cure = "Give one that an authority issued for signing documents or e-mail, and not a self-signed one"
            raise InputError(f"{certificate}: C2PA refuses this certificate ({error}). {cure}.") from None

    @staticmethod
    def can_sign(path: Path) -> bool:
        return path.suffix.lower() in _TYPES

    def sign(self, path: Path) -> None:
        """In place. Any later change to the file voids the signature."""
        try:
            with replacing(path) as scratch, path.open("rb") as source, scratch.open("rb+") as signed:
                self._sign(path.suffix.lower(), source, signed)
        except c2pa.C2paError as error:
            raise OSError(f"{path.name}: could not be signed with {self._certificate} ({error}).") from None

    def _sign(self, suffix: str, source: IO[bytes], signed: IO[bytes]) -> None:
        details = c2pa.C2paSignerInfo(self._algorithm, self._chain, self._key, ta_url=None)
        with (
            c2pa.Context.from_dict(_OFFLINE) as context,
            c2pa.Signer.from_info(details) as signer,
            c2pa.Builder(_MANIFEST, context) as builder,
        ):
            builder.sign(signer, _TYPES[suffix], source, signed)


def _chain(path: StrPath) -> list[x509.Certificate]:
    pem = _pem(path)
    try:
        return x509.load_pem_x509_certificates(pem)
    except ValueError:
        raise InputError(f"{path}: this holds no certificate in PEM. Give the certificate, then the key.") from None


def _key(path: StrPath) -> PrivateKeyTypes:
    pem = _pem(path)
    try:
        return serialization.load_pem_private_key(pem, password=None)
    except TypeError:
        raise InputError(f"{path}: the key has a password. Take it off with: openssl pkey -in KEY -out NEW") from None
    except (ValueError, UnsupportedAlgorithm):
        raise InputError(f"{path}: this holds no private key in PEM. Give the certificate, then the key.") from None


def _pem(path: StrPath) -> bytes:
    with check_input(path).open("rb") as file:
        if file.read(2) in (b"\x30\x81", b"\x30\x82"):  # a long sequence in ASN.1
            raise InputError(f"{path}: this is DER or PKCS #12. Convert it to PEM, as openssl does.")
    return read_text(path, max_bytes=_MAX_BYTES, what="PEM file").encode()


def _algorithm(key: PrivateKeyTypes, path: StrPath) -> str:
    if isinstance(key, ec.EllipticCurvePrivateKey) and key.curve.name in _CURVES:
        return _CURVES[key.curve.name]
    if isinstance(key, rsa.RSAPrivateKey):
        return "ps256"
    if isinstance(key, ed25519.Ed25519PrivateKey):
        return "ed25519"
    raise InputError(f"{path}: C2PA cannot sign with such a key. Give one of P-256, P-384, P-521, RSA or Ed25519.")
