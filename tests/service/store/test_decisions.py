from ropagate.service.queries.projects import find_project
from ropagate.service.store.files import Files
from ropagate.service.store.index import Index, IndexKey
from tests.service.driver import shop
from tests.service.fakes import memory_service
from tests.service.in_memory import MemoryDriver
from tests.service.store.many_decisions import add_decisions, steps_on


def project_with(decisions, size=10):
    service = MemoryDriver()
    service.main(shop())
    add_decisions(service.ports, "shop", decisions, size)
    return service


def calls_of(service, step):
    service.ports.table.calls.clear()
    step()
    return dict(service.ports.table.calls)


def test_each_step_makes_the_same_calls_however_many_decisions_there_are():
    def calls(decisions):
        service = project_with(decisions)
        return {name: calls_of(service, step) for name, step in steps_on(service, service.push(shop("mailing")))}

    assert calls(50) == calls(1000)


def test_a_revocation_reads_nothing_of_the_open_reviews_that_it_does_not_concern():
    def calls(others):
        service = project_with(50)
        for number in range(others):
            service.push(shop().model(f"other_{number}", "select full_name from {people}"), f"other-{number}")
        return [calls_of(service, step) for _, step in steps_on(service, service.push(shop("mailing")))]

    assert calls(0) == calls(5)


def test_a_large_decision_on_a_branch_that_stays_adds_little_to_what_every_step_reads():
    service = project_with(0)
    columns = ", ".join(f"email as email_{number}" for number in range(150))
    service.approve(service.push(shop().model("wide", f"select {columns} from {{people}}")))
    assert len(service.ports.bucket.get(find_project(service.ports, "shop").state)) < 1500


def test_decisions_are_listed_in_order_across_pages_that_filled_up_early():
    service = project_with(40, size=100)
    ids, cursor = [], {}
    while cursor is not None:
        page = service.get("decisions", limit=7, **cursor)
        ids += [int(each["decision"]["id"]) for each in page["items"]]
        cursor = page["next_cursor"] and {"cursor": page["next_cursor"]}
    assert ids == list(range(40))


def test_the_index_finds_what_was_added_in_any_step_and_nothing_else():
    bucket, listed = memory_service().bucket, ""
    for step in range(3):
        files = Files(bucket, "shop", listed)
        index = Index(files)
        index.add((IndexKey(str(key)) for key in range(0, 600, step + 2)), step)
        index.flush()
        listed = files.flush(step)
    index = Index(Files(bucket, "shop", listed))
    for key in range(600):
        assert index.find([IndexKey(str(key))]) == {step for step in range(3) if key % (step + 2) == 0}


def test_pruning_leaves_one_version_of_each_file_and_every_decision():
    service = project_with(50)
    pull = service.push(shop("mailing"))
    for _, step in steps_on(service, pull):
        step()
    before = service.objects("archive/shop/books/")
    service.sweep()
    assert service.objects("archive/shop/books/") == before
    service.travel(days=2)
    service.sweep()
    folders = [key.rpartition("/")[0] for key in service.objects("archive/shop/books/")]
    assert len(folders) == len(set(folders)) < len(before)
    for _, step in steps_on(service, pull):
        step()
    assert len(service.get("decisions", limit=200)["items"]) == 52
