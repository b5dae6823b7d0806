"""Where a story begins and ends. Each page is shaped after a real news site's."""

STORY = "".join(f"<p>Part {n} of the story, told at length, with commas and a full stop.</p>" for n in range(14))
NEWS = "<meta charset=utf-8><meta property=og:type content=article><title>Mayor's plan is approved - Daily</title>"
MENU = "".join(f"<li><a href=/{n}>栏目名称第{n}个</a>" for n in range(60))
OPENING = "The council has voted for the plan, after a long night in which nearly everyone spoke, "
OPENING += "and some of them twice over, to little effect."
CHINESE = "<p>市议会昨晚经过长时间讨论，通过了新的交通计划，明年开始实施。</p>"
PAGES = {
    "edges": (
        f"""{NEWS}<div><h1>Mayor’s big plan approved</h1><div>Publié le 3 mars à 14:03</div>{STORY}
        <h2 class=subheader>What follows</h2>{STORY}
        <p><a href=/other>Une tout autre histoire</a></p><h3>Plus</h3></div>""",
        ["Part 0", "What follows", "Part 13"],
        ["approved", "Publié", "autre", "Plus"],
    ),
    "marked body": (
        f"""{NEWS}<div><p>{OPENING}</p><div itemprop=articleBody>{STORY * 2}</div>
        <p>Found a mistake in this text? Select it, and press Enter.</p></div>""",
        ["The council", "Part 13"],
        ["mistake"],
    ),
    "short and Chinese": (
        f"<meta charset=utf-8><ul>{MENU}</ul><div>{CHINESE * 14}</div>",
        ["市议会"],
        ["栏目"],
    ),
    "poem": (
        f"{NEWS}<div>{''.join(f'<div>Verse {n} goes on, and on, with no stop</div>' for n in range(20))}</div>",
        ["Verse 0", "Verse 19"],
        [],
    ),
    "manual that calls itself an article": (
        f"{NEWS}<meta name=generator content=Starlight><main>{STORY}<ul><li><a href=/next>Next steps</a></ul></main>",
        ["Part 0", "Next steps"],
        [],
    ),
}


def test_a_story_is_kept_whole_and_alone(client, site):
    with client.sessions.create(tier="shared", record=False) as session:
        for name, (html, kept, dropped) in PAGES.items():
            session.navigate(site.page(html))
            text = session.content(main_content=True).content
            assert [part for part in kept + dropped if part in text] == kept, name
