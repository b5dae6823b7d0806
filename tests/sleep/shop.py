"""A page that keeps something in each place that a browser has."""

SHOP = """<title>Shop</title><body style="height: 3000px">
<button onclick="add()">Add</button><p id=cart></p>
<label>Note <textarea name=note></textarea></label>
<script>
  const show = () => cart.textContent = `Cart: ${localStorage.cart ?? 0} ${sessionStorage.cart ?? 0} ${document.cookie}`
  function add() {
    sessionStorage.cart = localStorage.cart = +(localStorage.cart ?? 0) + 1
    document.cookie = `cart=${localStorage.cart}`
    show()
  }
  show()
</script>"""


def shop_in(client, url, note="Leave it at the door", **options):
    session = client.sessions.create(url, **options)
    step = session.act(
        [{"type": "click", "selector": "button"}, {"type": "fill", "selector": "textarea", "text": note}]
    )
    assert step.ok
    return session


def assert_is_back(session, note="Leave it at the door", items=1):
    page = session.snapshot()
    assert f"Cart: {items} {items} cart={items}" in page.snapshot
    assert note in page.snapshot, page.not_restored
    return page
