"""The broker is told what to look at, and no hidden value."""

from orchweb.stacks.workers import guests, queue, tasks


def test_a_server_s_id_reaches_the_guest_and_not_the_broker(backend, monkeypatch):
    sent, played = [], []
    with monkeypatch.context() as patch:
        patch.setattr(queue, "send", lambda *message: sent.append(message))
        queue.play_guest_soon("heron-quartz")
    assert "heron-quartz" not in str(sent)
    monkeypatch.setattr(guests, "play", played.append)
    for _, argument in (*sent, (queue.PLAY_GUEST, "not-under-this-key")):
        tasks.play_guest(argument)
    assert "heron-quartz" in played
    assert "not-under-this-key" not in played
