"""A private certificate authority, and a user's files."""

import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from tests.cloud.openstack.stand_in import StandIn


def save(path, section="clouds", **entries):
    path.write_text(yaml.safe_dump({section: entries}))
    return path


def _name(text):
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text)])


def _pem(key):
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()


class Authority:
    """Its file holds its private key too, and a comment that is not ASCII."""

    def __init__(self, path):
        self.path, self._key = path, ec.generate_private_key(ec.SECP256R1())
        signs = x509.KeyUsage(*[False] * 5, True, True, False, False)
        self.certificate = self._issue(path.stem, self._key, x509.BasicConstraints(True, None), signs)
        path.write_text(f"# Főtanúsítvány\n{self.certificate}{_pem(self._key)}")

    def _issue(self, subject, key, *extensions):
        now = datetime.now(UTC)
        builder = x509.CertificateBuilder(
            _name(self.path.stem),
            _name(subject),
            key.public_key(),
            x509.random_serial_number(),
            now - timedelta(days=1),
            now + timedelta(days=1),
        )
        for extension in extensions:
            builder = builder.add_extension(extension, critical=True)
        builder = builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
        issuer = x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())
        signed = builder.add_extension(issuer, False).sign(self._key, hashes.SHA256())
        return signed.public_bytes(Encoding.PEM).decode()

    def secure(self, server, address="127.0.0.1"):
        """Make a server that is not yet serving speak TLS, with a certificate for `address`."""
        key, path = ec.generate_private_key(ec.SECP256R1()), self.path.with_name("server.pem")
        names = x509.SubjectAlternativeName([x509.IPAddress(ip_address(address))])
        path.write_text(self._issue("cloud", key, names) + _pem(key))
        (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(path)
        server.socket = context.wrap_socket(server.socket, server_side=True)
        return f"https://127.0.0.1:{server.server_port}"

    def stand_in(self, address="127.0.0.1"):
        cloud = StandIn()
        cloud.url = self.secure(cloud, address)
        cloud.catalogue = {service: f"{cloud.url}/{service}" for service in cloud.catalogue}
        return cloud
