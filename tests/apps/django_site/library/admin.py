from django.contrib import admin

from library.models import Author, Book, Chapter


class Chapters(admin.TabularInline):
    model = Chapter


admin.site.register(Author, search_fields=["name"], ordering=["name"])
admin.site.register(
    Book,
    list_display=["title", "author", "price", "in_print"],
    list_editable=["price", "in_print"],
    search_fields=["title"],
    autocomplete_fields=["author"],
    inlines=[Chapters],
    ordering=["id"],
)
