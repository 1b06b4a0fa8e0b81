"""Wake requests in the console: what each member is shown, and what their answer signs."""

import pytest

from conformance.simulation.world import Wire, World
from governance.console import views
from governance.rules.seeds import notes
from seed import Refused
from seed.circles.inherit import Heir
from seed.custody import request as requests
from seedwire import documents
from seedwire.crypto import boxes
from seedwire.net import rpc
from seedwire.net.channels import Unreachable
from seedwire.v1.heirs_pb2 import HeirCardFile
from seedwire.v1.seed_pb2 import Opening
from seedwire.v1.wake_pb2 import VERDICT_APPROVE, VERDICT_DECLINE, NoteBox
from seedwire.words import as_words
from tests.governance.console.visitor import NOTE, TICKED, Visitor, buttons, rows
from tests.support import kit, people
from tests.support.pages import serving

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def waiting(world):
    [only] = world.seat("cc").pending()
    return only


def test_each_member_sees_the_words_and_timers_and_only_an_ombud_the_note(world, asked, console):
    ombud, other = console("co").matter(), console("pc").matter()
    for page in (ombud, other):
        assert as_words(bytes.fromhex(asked.request)) in page.text
        assert "Ends in 3 days, on " in page.text
        assert "lapses in 10 days" in page.text
        assert "my diary" not in page.html
        assert asked.seed[:8] not in page.html
    assert (NOTE in ombud.text, NOTE in other.text) == (True, False)
    assert list(buttons(ombud)) == [
        "Approve",
        "Attest",
        "Say I cannot tell",
        "Decline for coercion",
    ]
    assert list(buttons(other)) == ["Approve", "Decline"]


def test_an_ombuds_decline_keeps_the_seed_shut_until_they_lift_it(world, asked, console):
    world.advance("3d")
    for name in ("cc", "sc", "pc"):
        member = console(name)
        assert "You approved the request" in member.do("Approve").text
        assert "Nothing waits for you" in member.overview.text
    ombud = console("co")
    assert "You declined the request" in ombud.do("Decline for coercion").text
    with pytest.raises(Refused, match="attestation"):
        asked.vault.wake(asked.seed, asked.phrase)
    world.advance("1s")
    question = ombud.ask("Attest")
    assert "This answer does not lift it" in question.text
    ombud.confirm(question, **TICKED)
    assert "Coercion was found by you" in ombud.matter().text
    assert "Overrule co's finding" in member.ask("Vote to lift the finding").text
    ombud.confirm(ombud.ask("Lift my finding"), affirm0="on")
    assert "Every step is complete" in ombud.overview.text
    assert asked.vault.wake(asked.seed, asked.phrase) == b"a memory"


def test_attesting_takes_every_tick_and_warns_when_it_is_too_early(world, asked, console):
    ombud = console("co")
    question = ombud.ask("Attest")
    assert "too early" in question.text
    for missing in TICKED:
        ticks = {name: "on" for name in TICKED if name != missing}
        assert "Tick every statement" in ombud.confirm(question, **ticks).text
    assert waiting(world).attested_by == []
    other = console("sc")
    assert other.get(buttons(other.matter())["Approve"].replace("approve", "attest")).status == 404


def test_a_form_signs_what_its_page_showed_and_only_once(world, asked, console):
    member = console("sc")
    question = member.ask("Approve")
    later = asked.vault.request_wake(asked.vault.seal(b"more").id, asked.phrase).id
    member.ask("Decline")  # in another tab
    member.confirm(question, matter=later, act="decline")
    votes = {w.request.hex(): (w.approved_by, w.declined_by) for w in world.seat("cc").pending()}
    assert votes == {asked.request: (["sc"], []), later: ([], [])}
    world.advance("1s")
    world.vote(asked.request, VERDICT_DECLINE, "sc")
    world.advance("1s")
    assert "You approved" in member.confirm(question).text  # the old outcome, and no new vote
    assert world.seat("cc").find(asked.request).approved_by == []


def test_a_decline_that_came_meanwhile_must_be_read_first(world, asked, console):
    member = console("sc")
    question = member.ask("Approve")
    world.vote(asked.request, VERDICT_DECLINE, "co")
    again = member.confirm(question)
    assert "This has changed" in again.text
    assert "co declined this" in again.text
    assert waiting(world).approved_by == []
    world.vote(asked.request, VERDICT_APPROVE, "pc")  # which is no reason to ask again
    assert "You approved" in member.confirm(again).text


def test_a_request_that_has_gone_is_not_signed(world, asked, console):
    member = console("sc")
    question = member.ask("Approve")
    asked.vault.erase(asked.seed, asked.phrase)
    assert "can no longer be done" in member.confirm(question).text


def test_a_request_that_lapsed_or_was_revoked_no_longer_waits(world, asked, console):
    world.advance("10d")
    assert "Nothing waits for you" in console("sc").overview.text
    asked.vault.request_wake(asked.seed, asked.phrase)
    assert "1 matter waits" in console("sc").overview.text
    asked.vault.revoke(asked.seed)
    world.settle()
    assert "Nothing waits for you" in console("sc").overview.text


def test_a_hold_shows_and_must_be_read_before_an_answer(world, asked, console):
    member = console("sc")
    question = member.ask("Approve")
    asked.vault.hold(asked.seed)
    world.settle()
    again = member.confirm(question)
    assert "This has changed" in again.text
    assert "A protective hold is on this memory" in again.text


def test_a_swapped_note_is_not_shown_and_cannot_be_attested(world, console):
    ombud = world.network.charter.ombuds[0]
    opening = Opening(salt=bytes(32), value=b"ask the coercer").SerializeToString()
    box = boxes.seal(ombud.box_key, boxes.pad(opening, notes.PLAIN), notes.CONTEXT)
    seed = kit.Seed(world)
    seed.submit(seed.wake_request(contact_notes=[NoteBox(member="co", box=box)]))
    page = console("co").matter()
    assert "You cannot tell, so you cannot attest" in page.text
    assert "swapped" not in page.text
    assert "coercer" not in page.text
    assert "Attest" not in buttons(page)
    assert "You said that you cannot tell" in console("co").do("Say I cannot tell").text
    assert (waiting(world).unsure, waiting(world).findings) == (["co"], [])
    assert "Nothing waits for you" in console("co").overview.text


def test_an_outage_is_never_shown_as_an_empty_list_or_as_success(world, asked, console):
    member = console("sc")
    question = member.ask("Approve")
    kit.cut(world, lambda call: call.callee not in ("node1", "node2"))
    assert "Requests to wake could not be read" in member.overview.text
    assert "Nothing waits" not in member.overview.text
    assert "Nothing was signed" in member.confirm(question).text
    assert "Too few nodes answer" in member.get(question.address).text

    def route(call):
        if call.method == rpc.CAST and call.callee != "node1":
            raise Unreachable("no answer")
        return world.deliver(call)

    world.route = route
    assert "It may not have counted" in member.confirm(question).text


def test_an_appointment_needs_no_attestation(world, console, tmp_path):
    vault, phrase = world.enrol(contact_note=NOTE)
    vault.seal(b"letters")
    _, paths = people.make(tmp_path, first="eu", second="us", third="jp")
    vault.appoint_kin(paths, phrase, threshold=2)
    ombud = console("co")
    assert "Someone names kin" in ombud.overview.text
    assert "Attest" not in ombud.buttons
    ombud.do("Approve")
    assert waiting(world).approved_by == ["co"]
    world.advance("1s")
    ombud.do("Decline for coercion")
    assert [each.found_by for each in waiting(world).findings] == ["co"]
    assert "Nothing waits for you" in ombud.overview.text


def test_an_ombud_is_asked_other_questions_about_heirs(world, console, tmp_path):
    vault, phrase = world.enrol(contact_note=NOTE)
    keys, paths = people.make(tmp_path, first="")
    card = tmp_path / "card.json"
    vault.appoint_heirs(paths, phrase, threshold=1, inactivity="30d", card=card)
    seed = vault.seal(b"letters").id
    world.advance("30d")
    read = documents.read(card, HeirCardFile)
    with Heir.at_work(read, keys["first"], world.clock, Wire(world)) as heir:
        heir.request(heir.find(seed))
    question = console("co").ask("Attest").text
    assert "Heirs ask to open a memory" in question
    assert "the owner can no longer act" in question


def test_an_ombud_sees_a_changed_note_beside_the_first(world, asked, console):
    [made] = asked.vault.change_contact_note("Ring my sister", asked.phrase, code_word="marmalade")
    page = console("co").text
    assert "asks to change how an Ombud reaches them" in page
    assert "which a coercer could have written" in page
    assert "marmalade" not in console("sc").text
    world.vote(made.request, VERDICT_APPROVE, "cc", "sc", "pc")
    page = console("co").text
    assert "asks to change" not in page
    assert all(
        each in page for each in ("Ring my sister", "marmalade", "when the memory was sealed")
    )


def test_revoked_requests_can_be_declined_and_three_findings_alert_every_member(world, console):
    ombud, first = console("co"), kit.Seed(world)
    for seed in (first, kit.Seed(world, beside=first), kit.Seed(world, beside=first)):
        assert "again and again" not in console("sc").overview.text
        seed.ask_to_wake()
        seed.vault.revoke(seed.id)
        assert "Approve" not in ombud.buttons
        assert "You declined" in ombud.do("Decline for coercion").text
    page = console("sc").overview.text
    assert ("again and again" in page, "1 matter waits" in page) == (True, True)


def test_an_ombud_who_joined_later_is_told_so_and_is_given_the_note(world, asked, console):
    world.motions.amend(add_members=[world.motions.new_member("gus", "co").member])
    page = console("gus").matter()
    assert "they asked before you joined" in page.text
    assert "no sign of coercion" in page.text
    assert "To do: say I cannot tell" in console("gus").overview.text
    lock = waiting(world).lock_left_ms
    asked.vault.request_wake(asked.seed, asked.phrase)
    world.settle()
    page = console("gus").matter()
    assert (NOTE in page.text, "Attest" in buttons(page)) == (True, True)
    assert 0 < waiting(world).lock_left_ms <= lock


def test_a_request_waits_only_for_the_roles_that_it_lacks(world, asked, console, terminal):
    world.vote(asked.request, VERDICT_APPROVE, "cc")
    lacking = "a Safety Council member and a Privacy Council member"
    ombud = console("co")
    assert "Nothing waits for you" in ombud.overview.text
    assert f"It still needs {lacking}." in ombud.matter().text
    assert lacking in terminal("co", "pending").out
    assert "It still needs a Privacy Council member." in console("sc").do("Approve").text


def test_an_attestation_shows_its_expiry_and_is_asked_for_again_in_time(
    world, asked, console, terminal
):
    world.vote(asked.request, VERDICT_APPROVE, "cc")
    world.advance("36h")
    assert "It counts until" in console("co").do("Attest", **TICKED).text
    page = console("sc").matter().text
    assert "That expires in 1 day, on " in page
    assert "it will be needed again" in page
    assert "co; it expires in 1d" in terminal("sc", "pending").out
    assert "Nothing waits" in console("co").overview.text
    world.advance("13h")
    ombud = console("co")
    assert "1 matter waits" in ombud.overview.text
    ombud.do("Attest again", **TICKED)
    assert "needed again" not in ombud.matter().text


def test_two_hundred_requests_come_in_pages_and_are_found_by_a_few_words(crowded, console):
    member = console("sc")
    page, seen = member.overview, []
    assert "200 matters wait for you" in page.text
    while "Next" in page.links:
        seen += rows(page)
        page = member.get(page.links["Next"])
    assert len(set(seen) | set(rows(page))) == 200
    words = crowded[150].words.split()
    [found] = rows(member.get(f"?q={words[5].upper()},+{words[0][:3]}+{words[2]}"))
    assert found.startswith(crowded[150].words)
    assert "None of 200" in member.get("?q=zzz").text
    assert "Page 1 of 17" in member.get("?page=many").text
    done = member.confirm(member.get(buttons(member.matter(crowded[0].words))["Approve"]))
    assert crowded[1].words in member.get(done.links["Next that waits"]).text
    member.get("?page=9")
    assert "Page 9 of" in member.get(member.get(done.address).links["Back to the list"]).text


def test_a_list_that_may_lack_a_request_says_so(tmp_path):
    world = World(tmp_path, nodes=7)
    world.crash("node5", "node6", "node7")
    with serving(views.site(world.seat("sc"))) as server:
        (member := Visitor(server)).enter()
        page = member.overview.text
    assert "a request may be missing" in page
    assert "Nothing waits" not in page


def test_a_request_that_covers_several_seeds_is_one_matter(world, console):
    vault, phrase = world.enrol(contact_note=NOTE)
    for fact in ("Prefers mornings", "Has a dog"):
        vault.memory.remember(fact)
        seed = vault.memory.seal().id
        vault.memory.start()
    request = vault.request_wake(seed, phrase)
    world.settle()
    member, [other] = console("sc"), request.also.values()
    assert "1 matter waits" in member.overview.text
    assert "covers 2 sealed copies" in member.matter(other).text
    member.do("Approve")
    assert [each.approved_by for each in waiting(world).parts] == [["sc"], ["sc"]]


def test_a_finding_on_one_seed_does_not_pass_for_one_on_all_that_a_request_covers(world, console):
    vault, phrase = world.enrol(contact_note=NOTE)
    seeds = []
    for fact in ("Prefers mornings", "Has a dog"):
        vault.memory.remember(fact)
        seeds.append(vault.memory.seal().id)
        vault.memory.start()
    world.vote(vault.request_wake(seeds[0], phrase, alone=True).id, VERDICT_DECLINE, "co")
    request = vault.request_wake(seeds[1], phrase)
    world.settle()
    ombud = console("co")
    assert "Coercion was found" not in ombud.matter(request.words).text
    assert "Decline for coercion" in ombud.matter(request.words).text


def test_the_command_line_names_every_request_that_an_answer_could_reach(world, asked, terminal):
    other, phrase = world.enrol(contact_note="Call Mal")
    seed, host = bytes.fromhex(other.seal(b"x").id), other._host
    theirs, not_yet_made = bytes.fromhex(asked.request), bytes(range(32))
    made = requests.request(host, seed, host.root(phrase), covers=[theirs, not_yet_made])
    world.settle()
    shown = terminal("sc", "pending").out
    assert as_words(theirs) in shown and as_words(not_yet_made) in shown
    assert as_words(theirs) in terminal("sc", "approve", made.id).out
