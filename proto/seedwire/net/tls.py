"""The self-signed certificates that cards pin."""

import secrets
from datetime import UTC, datetime

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from seedwire.net.channels import SERVER_NAME


def new_certificate(node: str) -> tuple[str, str]:
    """A private key and its certificate, in PEM. P-256, since gRPC does not take Ed25519."""
    key = ec.generate_private_key(ec.SECP256R1())
    # Peers look a trusted certificate up by its subject, so no two may share one.
    name = x509.Name(
        [
            x509.NameAttribute(x509.NameOID.ORGANIZATIONAL_UNIT_NAME, node),
            x509.NameAttribute(x509.NameOID.COMMON_NAME, secrets.token_hex(16)),
        ]
    )
    certificate = (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        # Valid at any time, so that a wrong clock cannot block an erasure. A newer card revokes it.
        .not_valid_before(datetime(1970, 1, 1, tzinfo=UTC))
        .not_valid_after(datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(SERVER_NAME)]), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return private.decode(), certificate.public_bytes(pem).decode()
