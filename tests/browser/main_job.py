"""The product's main job as a visitor to the demo does it, whichever way the demo was installed."""

from playwright.sync_api import expect


def enter(new_page, url, button):
    front = new_page()
    front.goto(url)
    with front.context.expect_page() as opened:
        front.get_by_role("button", name=button).click()
    # The same cookies and address, on the page that the factory watches for script errors.
    opened.value.wait_for_url(lambda address: address.startswith(f"{url}/"))
    address = opened.value.url
    opened.value.close()
    front.goto(address)
    return front


def say(chat, text):
    answers = chat.locator("#log .assistant")
    before = answers.count()
    chat.get_by_label("Message", exact=True).fill(text)
    chat.keyboard.press("Enter")
    expect(answers).to_have_count(before + 1)
    return answers.last


def ask_for_refund(chat, text, amount):
    expect(say(chat, text)).to_contain_text(amount)
    chat.locator("#replies").get_by_role("button", name="Yes, request it").click()


def refund_card(chat, amount, status):
    return chat.locator(f".card.refund[data-status={status}]", has_text=amount).last


def do_the_main_job(new_page, url):
    front = new_page()
    front.goto(url)
    expect(front.get_by_role("button", name="Chat as a customer")).to_have_css("color", "rgb(255, 255, 255)")
    where, small, large, *_others = front.locator("q").all_inner_texts()

    chat = enter(new_page, url, "Chat as a customer")
    expect(chat.locator("#replies button").first).to_be_visible()
    expect(say(chat, where)).to_contain_text("RM")
    expect(chat.locator(".card.order").last).to_contain_text("Shipped")
    ask_for_refund(chat, small, "£20.00")
    expect(refund_card(chat, "£20.00", "paid")).to_be_visible()
    expect(chat.locator(".card.refund")).to_have_count(1)
    ask_for_refund(chat, large, "£200.00")
    expect(refund_card(chat, "£200.00", "pending_approval")).to_be_visible()

    console = enter(new_page, url, "Sign in as a reviewer")
    console.get_by_role("link", name="£200.00").click()
    expect(console.locator(".rv-decision")).to_contain_text("It is above the automatic limit.")
    expect(console.locator(".rv-conversation")).to_contain_text(large)
    expect(console.locator(".rv-conversation")).to_contain_text("request_refund")
    console.get_by_role("button", name="Approve £200.00").click()
    expect(console.get_by_text("Approved £200.00")).to_be_visible()

    expect(refund_card(chat, "£200.00", "paid")).to_be_visible()
    console.get_by_role("link", name="See the ledger").click()
    expect(console.locator("tbody td.cs-number")).to_have_text(["£200.00", "£20.00"])
    return console
