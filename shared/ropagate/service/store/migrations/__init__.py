"""One numbered file for each change of what is stored. A project goes through them when it is next touched.

A migration is a step that returns whether it is done. If not, it is run again in another transaction, and may keep its
place in the project's `migration_cursor`. Add new ones at the end, and never change what an old one means.
"""

from ropagate.service.store.migrations import m001_decision_pages, m002_reviews_by_date

MIGRATIONS = (m001_decision_pages.migrate, m002_reviews_by_date.migrate)
