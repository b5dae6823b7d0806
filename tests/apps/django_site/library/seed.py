from django.contrib.auth.models import User
from django.core.management import call_command

from library.models import Author, Book


def seed(user, password):
    call_command("migrate", run_syncdb=True, verbosity=0)
    User.objects.create_superuser(user, password=password)
    User.objects.bulk_create(User(username=f"user{n}", email=f"user{n}@example.com") for n in range(1, 300))
    authors = Author.objects.bulk_create(Author(name=f"Author {n}") for n in range(1, 41))
    Book.objects.bulk_create(
        Book(title=f"Book {n}", author=authors[n % 40], price=n + 0.5, in_print=n % 3 > 0) for n in range(1, 301)
    )
