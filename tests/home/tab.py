"""Someone's Home tab, used as they would use it."""

from handlers.slack.home.routing import WORKING


class Tab:
    def __init__(self, office, person):
        self._office = office
        self._slack = office.slack
        self._person = person

    @classmethod
    async def opened(cls, office, person):
        tab = cls(office, person)
        await tab._redrawn_by(office.slack.open_home(person))
        return tab

    @classmethod
    async def admins(cls, office, page=None, person=None):
        tab = await cls.opened(office, person or office.maya)
        await tab.to_admin(page)
        return tab

    @property
    def view(self):
        return self._slack.home(self._person)

    @property
    def text(self):
        return self.view.plain

    @property
    def modal(self):
        return next(iter(self._slack.views(self._person)), None)

    async def to_admin(self, page=None):
        while back := next((label for label in self.view.buttons if label.startswith("‹")), None):
            await self.press(back)
        await self.press("Admin")
        if page:
            await self.press("Open", near=page)

    async def shows(self, text):
        await self._slack.until(lambda: text in self.text)

    async def press(self, label, near=None):
        await self._redrawn_by(self._slack.click(self._person, self.view, label, near=near))

    async def choose(self, answer, near=None):
        await self._redrawn_by(self._slack.choose(self._person, self.view, answer, near=near))

    def menu(self, near):
        return self._slack.menu(self._person, self.view, near=near)

    async def filter(self, text):
        await self._redrawn_by(self._slack.fill(self._person, self.view, {"Filter": text}))

    async def open(self, label, near=None, on=None):
        """The modal that a button opens."""
        earlier = self.modal
        await self._slack.click(self._person, on or self.view, label, near=near)
        return await self._slack.until(lambda: self.modal is not earlier and self.modal)

    async def refusal(self, label, near=None, on=None):
        text = (await self.open(label, near, on)).plain
        await self.close()
        return text

    async def close(self):
        await self._slack.dismiss(self._person, self.modal)

    async def reshape(self, values):
        """The last is a menu that draws the form anew."""
        edits = self.modal.edits
        await self._slack.fill(self._person, self.modal, values)
        await self._slack.until(lambda: self.modal.edits > edits)

    async def errors(self, values):
        return await self._slack.submit(self._person, self.modal, values)

    async def save(self, values):
        async def submit():
            assert await self.errors(values) == {}

        await self._redrawn_by(submit())

    async def fill_in(self, label, values, near=None):
        await self.open(label, near)
        await self.save(values)

    async def all_sheets(self):
        """The lines of a list, from here to its end."""
        lines = self.text.splitlines()
        while "Next" in self.view.buttons:
            before = self.text
            await self.press("Next")
            await self._slack.until(lambda before=before: self.text != before)
            lines += self.text.splitlines()
        return lines

    async def _redrawn_by(self, act):
        edits = self.view.edits if self.view else -1
        await act
        await self._slack.until(lambda: self.view and self.view.edits > edits and WORKING not in self.text)
