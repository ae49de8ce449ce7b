"""Uses the admin's pages as a person would: reads them, fills in their forms and presses their buttons."""

from urllib.parse import urljoin

import lxml.html
from django.test import Client

from sluiceway.admin.display import url


def words(element):
    return " ".join(element.text_content().split())


class Visitor:
    def __init__(self, user):
        self.user = user
        self.client = Client(enforce_csrf_checks=True)
        self.client.force_login(user)

    def open(self, where, *args, **query):
        """Open an address, a row's page, or one of a model's pages."""
        if not isinstance(where, str):
            where = (
                url(where, *args, **query)
                if isinstance(where, type)
                else url(type(where), "change", where.pk)
            )
        return Page(self, self.client.get(where, follow=True))


class Page:
    def __init__(self, visitor, response):
        self.visitor = visitor
        self.response = response
        self.status = response.status_code
        self.address = response.wsgi_request.get_full_path()
        self.source = response.getvalue().decode()
        if "html" in response["Content-Type"]:
            self.tree = lxml.html.fromstring(self.source)
            self.main = (self.tree.xpath("//main") or [self.tree])[0]
            self.text = words(self.main)

    def find(self, path):
        return [words(element) for element in self.main.xpath(path)]

    @property
    def messages(self):
        return " ".join(self.find(".//ul[@class='messagelist']/li"))

    @property
    def errors(self):
        return " ".join(self.find(".//ul[contains(@class, 'errorlist')]/li"))

    @property
    def buttons(self):
        return self.find(".//*[contains(concat(@class, ' '), 'sw-button ')]")

    @property
    def rows(self):
        """The list's rows, each by the titles of its columns."""
        titles = self.find(".//*[@id='result_list']/thead//div[@class='text']")
        rows = self.main.xpath(".//*[@id='result_list']/tbody/tr")
        return [dict(zip(titles, map(words, row), strict=True)) for row in rows]

    def column(self, title):
        return [row[title] for row in self.rows]

    def options(self, name):
        return self.find(f".//select[@name='{name}']/option")

    def press(self, label, row=None, **values):
        """Follow a link or submit a form, with these values in place of those that it shows."""
        scope = f".//tr[.//a[normalize-space()='{row}']]" if row else "."
        found = self.main.xpath(
            f"{scope}//*[self::a or self::button][normalize-space()='{label}']|.//input[@value='{label}']"
        )
        assert found, f"No {label} on {self.address}: {self.text}"
        control = found[0]
        if control.tag == "a":
            return self.visitor.open(urljoin(self.address, control.get("href")))
        form = (
            self.tree.get_element_by_id(control.get("form"))
            if control.get("form")
            else next(control.iterancestors("form"))
        )
        data = {control.get("name"): control.get("value")} if control.get("name") else {}
        for name, value in form.form_values():
            if name in form.fields and getattr(form.inputs[name], "tag", "") == "textarea":
                value = value.removeprefix("\n")  # As a browser does.
            data.setdefault(name, []).append(value)
        data = {name: value for name, value in (data | values).items() if value is not None}
        address = urljoin(self.address, control.get("formaction") or form.get("action") or "")
        return Page(self.visitor, self.visitor.client.post(address, data, follow=True))

    def act(self, label, *rows, **values):
        """Choose a bulk action for these rows."""
        (action,) = self.main.xpath(f".//select[@name='action']/option[.='{label}']/@value")
        (button,) = self.main.xpath(".//button[@name='index']/text()")  # "Go" or "Run", by Django's version.
        return self.press(button, action=action, _selected_action=[row.pk for row in rows], **values)
