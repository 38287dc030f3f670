"""What an opaque S/MIME signature wraps, in the Cryptographic Message Syntax of RFC 5652."""

from asn1crypto.cms import ContentInfo

from vsatool.readers.extracts import Unreadable


def signed_content(data: bytes) -> bytes:
    """The signature is not checked. A list of certificates has no content."""
    try:
        wrapper = ContentInfo.load(data)
        if wrapper["content_type"].native != "signed_data":
            raise Unreadable("encrypted")
        content = wrapper["content"]["encap_content_info"]["content"].native
    except (ValueError, TypeError):
        raise Unreadable("encrypted or signed, and damaged") from None
    return content if isinstance(content, bytes) else b""
