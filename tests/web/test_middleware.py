from django.http import HttpResponse

from orchweb.web.middleware import protect_pages


def test_a_form_is_read_as_utf_8_whatever_charset_it_claims(rf):
    """In UTF-7, `+2AA-` is half of a surrogate pair, which nothing further on could encode."""
    body = b'--b\r\nContent-Disposition: form-data; name="word"\r\n\r\n+2AA-\r\n--b--\r\n'
    request = rf.generic("POST", "/", body, "multipart/form-data; boundary=b; charset=utf-7")
    assert protect_pages(lambda request: HttpResponse(request.POST["word"]))(request).text == "+2AA-"
