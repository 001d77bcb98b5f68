import shutil
import socket
import subprocess
import wave
from fractions import Fraction

import numpy as np
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat
from helpers import decode_frames, decode_sound, describe, tone, write_wav
from PIL import Image
from signing import GENERATED, certificate, pair, verdict

from talkinghead import InputError
from talkinghead.media import provenance
from talkinghead.media.credentials import Signer
from talkinghead.media.encoding import Frames
from talkinghead.media.output import choose_output

FRAMES = [np.full((64, 64, 3), 40 * step, np.uint8) for step in range(5)]


def made(path):
    if path.suffix == ".wav":
        provenance.label_wav(write_wav(path, (tone(0.1) * 32767).astype(np.int16)))
    elif path.suffix in (".png", ".jpg"):
        Image.fromarray(FRAMES[1]).save(path)
    else:
        choose_output(path).format.write(path, Frames(FRAMES, (64, 64), Fraction(25)), 1)
    return path


@pytest.mark.parametrize("name", ["a.mp4", "a.mov", "a.gif", "a.png", "a.jpg", "a.wav"])
def test_a_signed_file_is_valid_and_generated_and_plays_as_before(tmp_path, name):
    path, decode = made(tmp_path / name), decode_sound if name == "a.wav" else decode_frames
    before, labelled = decode(path), GENERATED.encode() + b"</" in path.read_bytes()
    assert verdict(path) is None and Signer.can_sign(path)
    Signer(*pair(tmp_path)).sign(path)
    assert verdict(path) == ("Valid", GENERATED)
    assert np.array_equal(decode(path), before) and labelled == (GENERATED.encode() + b"</" in path.read_bytes())


def test_a_changed_byte_voids_the_signature(tmp_path):
    Signer(*pair(tmp_path)).sign(path := made(tmp_path / "a.mp4"))
    content = bytearray(path.read_bytes())
    content[content.rindex(b"mdat") + 40] ^= 1
    path.write_bytes(content)
    assert verdict(path)[0] == "Invalid"


@pytest.mark.parametrize(
    "key",
    [
        lambda: ec.generate_private_key(ec.SECP384R1()),
        lambda: ec.generate_private_key(ec.SECP521R1()),
        lambda: rsa.generate_private_key(65537, 2048),
        ed25519.Ed25519PrivateKey.generate,
    ],
)
def test_each_kind_of_key_signs(tmp_path, key):
    Signer(*pair(tmp_path, key())).sign(path := made(tmp_path / "a.png"))
    assert verdict(path) == ("Valid", GENERATED)


def test_one_file_as_windows_saves_it_may_hold_both_with_the_key_in_its_older_form(tmp_path):
    key = ec.generate_private_key(ec.SECP256R1())
    older = key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption())
    (both := tmp_path / "both.pem").write_text((older + certificate(key)).decode(), "utf-16", newline="\r\n")
    Signer(both, both).sign(path := made(tmp_path / "a.png"))
    assert verdict(path) == ("Valid", GENERATED)


def test_signing_fetches_nothing_that_the_certificate_names(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        address = x509.UniformResourceIdentifier(f"http://127.0.0.1:{listener.getsockname()[1]}/")
        uses = (x509.AuthorityInformationAccessOID.OCSP, x509.AuthorityInformationAccessOID.CA_ISSUERS)
        access = x509.AuthorityInformationAccess([x509.AccessDescription(use, address) for use in uses])
        Signer(*pair(tmp_path, extras=[access])).sign(made(tmp_path / "a.mp4"))
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_pair_that_cannot_sign_is_refused_with_the_cause(tmp_path):
    key = ec.generate_private_key(ec.SECP256R1())
    cert, secret = pair(tmp_path, key)
    issued = x509.load_pem_x509_certificate(cert.read_bytes())
    dates = issued.not_valid_before_utc, issued.not_valid_after_utc
    own = x509.CertificateBuilder(issued.subject, issued.subject, key.public_key(), 1, *dates).sign(
        key, hashes.SHA256()
    )
    locked = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, serialization.BestAvailableEncryption(b"word"))
    for first, second, cause in [
        (secret.read_bytes(), cert.read_bytes(), "no certificate"),
        (cert.read_bytes(), cert.read_bytes(), "no private key"),
        (issued.public_bytes(Encoding.DER), secret.read_bytes(), "Convert it to PEM"),
        (cert.read_bytes(), locked, "has a password"),
        (certificate(ec.generate_private_key(ec.SECP256R1())), secret.read_bytes(), "not the key of"),
        (certificate(key, days=-1), secret.read_bytes(), "holds today"),
        (own.public_bytes(Encoding.PEM), secret.read_bytes(), "self-signed"),
    ]:
        (tmp_path / "first").write_bytes(first)
        (tmp_path / "second").write_bytes(second)
        with pytest.raises(InputError, match=cause) as refusal:
            Signer(tmp_path / "first", tmp_path / "second")
        assert "\n" not in str(refusal.value)


def test_labelled_speech_keeps_its_samples_and_says_what_it_is(tmp_path):
    with wave.open(str(path := made(tmp_path / "a.wav"))) as file:
        assert file.readframes(9999) == (tone(0.1) * 32767).astype("<i2").tobytes()
    assert "AI-generated speech" in describe(path)
    if shutil.which("exiftool"):
        command = ["exiftool", "-s3", "-XMP-iptcExt:DigitalSourceType", "-Warning", path]
        assert subprocess.check_output(command, encoding="utf-8").split() == [GENERATED]
