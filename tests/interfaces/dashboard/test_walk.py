"""A person's way through the dashboard, in Chromium, on a real server with a real worker."""

from playwright.sync_api import expect

from tests.interfaces.dashboard.browser import NARROW, window

expect.set_options(timeout=60_000)


def test_from_signing_in_to_erasing_a_user_no_page_has_a_fault(live):
    live.make_key("walk", "support")
    link = live.run("accounts", "add", "walker@example.com", "--workspace", "walk", "--role", "admin").stdout.strip()

    with window() as tab:
        page = tab.page
        dialog = tab.page.locator("#dialog")
        page.set_default_timeout(60_000)

        def press(name, within=page):
            within.get_by_role("button", name=name, exact=True).click()

        def follow(name):
            page.get_by_role("link", name=name).first.click()

        def see(text):
            expect(page.get_by_text(text).first).to_be_visible()
            assert tab.faults() == [], page.url

        def write(text, **fields):
            return live.call("POST", "/v1/memories", {"text": text, "user_id": "ada", **fields}, key=key)

        def remembered():
            return {one["text"] for one in live.call("GET", "/v1/memories?user_id=ada", key=key).json["results"]}

        page.goto(link)
        see("This link signs you in")
        press("Sign in")
        see("Overview")

        follow("Keys")
        press("New key")
        dialog.get_by_label("Name", exact=True).fill("Support agent")
        see("Expires on")
        press("Create key")
        see("It will not be shown again")
        key = dialog.locator("pre").inner_text()
        with page.expect_navigation():
            press("Done")

        assert write("Keeps <script>alert(1)</script> bees.").status == 201
        assert write("Is owed a refund.", origin="external").status == 202
        follow("Memories")
        see("Keeps <script>alert(1)</script> bees.")

        follow("Review")
        follow("Is owed a refund.")
        see("Why it was held")
        assert "Is owed a refund." not in remembered()
        with page.expect_navigation():
            press("Approve")
        assert "Is owed a refund." in remembered()

        follow("Playground")
        page.get_by_label("Query").fill("What do they keep?")
        page.get_by_label("User", exact=True).fill("ada")
        press("Run")
        press("Save as a case")
        dialog.get_by_label("bees.").select_option(label="Must not")
        see("Phrases that must not")
        press("Save the case")
        press("Run them")
        see('bees." came back.')

        follow("Policy")
        press("Add a rule")
        rule = page.locator(".rule")
        rule.get_by_label("Name", exact=True).fill("no-health")
        rule.get_by_label("Namespace").fill("health")
        rule.get_by_label("Effect").select_option("refuse")
        see("When a write matches")
        press("Done")
        see("Not saved yet")
        with page.expect_navigation():
            press("Save as version 1")
        assert write("Has asthma.", namespace="health").status == 403

        page.set_viewport_size(NARROW)
        page.emulate_media(color_scheme="dark")
        press("Menu")
        follow("People")
        follow("ada")
        follow("Export or erase")
        press("Erase this person…")
        see("to confirm")
        dialog.get_by_role("textbox").fill("ada")
        page.keyboard.press("Enter")
        see("The erasure is complete")
        assert remembered() == set()
