"""Comparing the catalogue with the truth. Each referee keeps its own figures."""

from collections import Counter, defaultdict

from sqlalchemy import select

from catalogue.base.clock import DAY
from catalogue.model.cautions import CautionCode
from catalogue.model.health import unpack
from catalogue.model.target.reasons import State
from catalogue.store.db.tables import events, observations, rollups, schema_versions
from catalogue.store.read.filters import EVERYTHING


class Listings:
    """Whether each shop's routes are in while it lives and out while it is dead.

    `longest` is how long the catalogue was wrong at worst, in time in which we could see and write.
    """

    def __init__(self, shops):
        self.blamed, self.longest = set(), {"dead": 0, "alive": 0}
        self._shops, self._wrong_for = shops, Counter()
        self._was_alive, self._in_good_standing = {}, set()

    def judge(self, standings, able_ms):
        """`able_ms` is the time until the next look, or 0 if we cannot see or write in it."""
        for name, shop in self._shops.items():
            is_alive = shop.ailment is None
            if self._was_alive.get(name) != is_alive:
                self._was_alive[name], self._wrong_for[name] = is_alive, 0
            admitted = {url for url in shop.live if url in standings and standings[url].state == State.ADMITTED}
            is_right = admitted == (set(shop.live) if is_alive else set())
            self._wrong_for[name] = 0 if is_right else self._wrong_for[name] + able_ms
            truth = "alive" if is_alive else "dead"
            self.longest[truth] = max(self.longest[truth], self._wrong_for[name])
            self._judge_blame(shop, standings, admitted)

    def _judge_blame(self, shop, standings, admitted):
        """A route that has been alive since it was last in good standing must not even have a failure counted."""
        if shop.ailment:
            self._in_good_standing -= set(shop.live)
            return
        sound = {url for url in admitted if not standings[url].failures}
        self.blamed |= (self._in_good_standing & set(shop.live) & standings.keys()) - sound
        self._in_good_standing |= sound


class Feed:
    """A consumer that follows the feed by cursor, and the changes of terms that the crawler was shown.

    A restore forgets the terms seen since its backup. A change that leads back to the backup's terms, or on a route
    that the backup lacks, is then no change to the catalogue, and is counted in `hidden_by_restore`. A change
    that was seen as the disk filled, and was still unwritten at a restart, is counted in `lost_unwritten`.
    """

    def __init__(self, catalogue):
        self.shown = self.hidden_by_restore = self.lost_unwritten = self.repeated_ids = 0
        self.missed = []
        self._catalogue, self._cursor, self._ids = catalogue, None, set()
        self._last_shown, self._last_written, self._unheard = {}, {}, defaultdict(list)
        self._in_backup, self._restored = {}, {}

    def note_quote(self, url, terms):
        for kind, value in terms.items():
            subject = url, kind
            is_hidden = subject in self._restored and self._restored.pop(subject) in (None, value)
            if self._last_shown.setdefault(subject, value) != value:
                self._last_shown[subject] = value
                self.shown += 1
                self.hidden_by_restore += is_hidden
                if not is_hidden:
                    self._unheard[subject].append(value)

    def settle(self):
        """After a step in which we could write, a change that the consumer has not heard of is missed for good."""
        self.missed += [(*subject, value) for subject, values in self._unheard.items() for value in values]
        self._unheard.clear()
        self._last_written = dict(self._last_shown)

    def note_restart_with_a_full_disk(self):
        """If such a change still stands at the next probe, it is a change once more, and must then be heard of."""
        for subject, values in self._unheard.items():
            if values:
                self.lost_unwritten += len(values)
                self._last_shown[subject] = self._last_written[subject]
        self._unheard.clear()

    def note_backup(self):
        self._in_backup = dict(self._last_shown)

    def note_restore(self):
        self._restored = {subject: self._in_backup.get(subject) for subject in self._last_shown}

    def follow(self):
        while (page := self._catalogue.changes(cursor=self._cursor, limit=5)).changes:
            self._cursor = page.next_cursor
            for event in page.changes:
                self.repeated_ids += event.id in self._ids
                self._ids.add(event.id)
                if event.kind in ("price", "payee"):
                    value = event.after["amount"] if event.kind == "price" else event.after[0]
                    if value in (unheard := self._unheard[event.url, event.kind.value]):
                        unheard.remove(value)


class Evidence:
    """Whether what was once written is still there, unchanged, for as long as the true time says that it must be.

    An observation stays whole until the end of the next day, and its sample stays for 32 days, as does an event or a
    schema version. Each is aged by the date that it was given. Only a restore excuses a loss.
    """

    def __init__(self, database):
        self.written, self.harmed = 0, set()
        self._database, self._kept_until = database, {}

    def judge(self, true_now):
        found = self._read()
        self.written += sum(record[0] == "observation" for record in found.keys() - self._kept_until.keys())
        self.harmed |= {record for record, end in self._kept_until.items() if end > true_now and record not in found}
        self._kept_until = found

    def note_restore(self):
        self._kept_until = self._read()

    def _read(self):
        found = {}

        def keep(record, at, days):
            found[record] = (at // DAY + 1 + days) * DAY

        with self._database.read() as connection:
            for row in connection.execute(select(observations)):
                keep(("observation", *row), row.at, 1)
                if row.ok is not None:
                    keep(("sample", row.target_id, row.at, row.ok), row.at, 32)
            for row in connection.execute(select(rollups)):
                for sample in unpack(row.samples):
                    keep(("sample", row.target_id, sample.at, sample.latency_ms is not None), sample.at, 32)
            for row in connection.execute(select(*events.c["id", "at", "summary"])):
                keep(("event", *row), row.at, 32)
            for row in connection.execute(select(*schema_versions.c["target_id", "version", "since"])):
                keep(("schema", *row), row.since, 32)
        return found


class Cautions:
    """Whether a route says PAYEE_CHANGED for a whole true day after it was seen to stop paying another address."""

    def __init__(self, catalogue):
        self.owed, self.ended_early = set(), set()
        self._catalogue, self._payees, self._replaced_at = catalogue, {}, {}
        self._in_backup = {}, {}

    def judge(self, true_now, clock_error, *, can_write):
        """A clock that is ahead cannot know that a caution still holds, so it is judged by what it leaves behind.

        One that has come back from behind must first have been able to write that down.
        """
        for capability in self._catalogue.capabilities_where(EVERYTHING):
            url, (route,) = capability.url, capability.options
            if (was := self._payees.setdefault(url, route.pay_to)) != route.pay_to:
                self._payees[url], self._replaced_at[url, was] = route.pay_to, true_now
            owed = {
                (url, at)
                for (where, payee), at in self._replaced_at.items()
                if where == url and payee != route.pay_to and true_now - at < DAY
            }
            codes = {caution.code for caution in capability.changes(route, true_now + min(clock_error, 0))}
            self.owed |= owed
            if can_write and CautionCode.PAYEE_CHANGED not in codes:
                self.ended_early |= owed

    def note_backup(self):
        self._in_backup = dict(self._payees), dict(self._replaced_at)

    def note_restore(self):
        self._payees, self._replaced_at = map(dict, self._in_backup)


class SideEffects:
    """Which POST routes ran more than once. A route may run once more for each time that its record was lost."""

    def __init__(self, runs):
        self._runs, self._in_backup = runs, Counter()
        self._lost = {"restart": Counter(), "restore": Counter()}

    def note_unrecorded(self, url):
        self._lost["restart"][url] += 1

    def note_backup(self):
        self._in_backup = Counter(self._runs)

    def note_restore(self):
        self._lost["restore"].update(list(self._runs - self._in_backup))

    def repeats(self):
        """By cause."""
        left, found = self._runs - Counter(list(self._runs)), {}
        for cause, lost in self._lost.items():
            found[cause] = (left & lost).total()
            left -= lost
        return found | {"unexplained": left.total()}
