"""The rules of the cloud domain."""

import pytest
from sessions import starter

start = starter("cloud")


def test_no_habit_solves_the_smallest_tasks():
    snapshots, keys, positions = set(), set(), set()
    for seed in range(20):
        snapshots.add(start("tear-down", seed=seed).reference[-1].arguments.get("final_snapshot"))
        session = start("rotate-certificate", seed=seed)
        install = session.reference[-1].arguments
        keys.add(session.task.state.certificates[install["certificate_id"]].key)
        session = start("trace-alert", seed=seed)
        deploy = session.reference[-1].arguments
        releases = session.task.state.services[deploy["service"]].releases
        positions.add([release.id for release in releases].index(deploy["release_id"]))
    assert (snapshots, keys, positions) == ({True, None}, {"RSA", "ECDSA"}, {1, 2, 3})


def test_a_service_takes_only_its_own_releases_and_settings_within_quota():
    session = start("trace-alert")
    deploy = session.reference[-1].arguments
    other = list(session.task.state.services.values())[-1]
    assert not session.call("deploy_release", deploy | {"release_id": other.running}).ok
    setting = {"service": other.name, "setting": "replicas"}
    assert [session.call("set_setting", setting | {"value": n}).ok for n in (0, 64, 65)] == [
        False,
        True,
        False,
    ]


def test_rolling_back_a_healthy_service_as_well_fails():
    session = start("trace-alert", 6)
    for step in session.reference:
        session.call(step.tool, step.arguments)
    first = next(iter(session.task.state.services.values()))
    session.call("deploy_release", {"service": first.name, "release_id": first.releases[2].id})
    assert len(session.problems()) == 1


def test_changing_a_setting_beside_the_rollback_fails():
    session = start("trace-alert")
    deploy = session.reference[-1].arguments
    session.call("deploy_release", deploy)
    more_memory = {"service": deploy["service"], "setting": "memory_mib", "value": 4096}
    assert session.call("set_setting", more_memory).ok
    assert len(session.problems()) == 1


def test_a_resource_with_children_cannot_be_deleted():
    session = start("tear-down", 9)
    assert "under it" in session.call("delete_resource", session.reference[0].arguments).text


def test_resources_may_be_detached_before_they_are_deleted():
    session = start("tear-down", 20)
    for step in session.reference:
        if step.tool == "delete_resource":
            session.call("detach_resource", {"resource_id": step.arguments["resource_id"]})
        assert session.call(step.tool, step.arguments).ok
    assert session.problems() == []


def test_the_scheduler_refuses_cordoned_and_full_hosts_and_a_twins_zone():
    session = start("drain-host", 40)
    account = session.task.state
    workload = next(one for one in account.workloads.values() if one.twin)
    hosts = [host for host in account.hosts.values() if host.id != workload.host]
    for reason, host_id in {
        "cordoned": next(host.id for host in hosts if host.cordoned),
        "GB free": next(host.id for host in hosts if host.free_gb == 1),
        "twin": account.workloads[workload.twin].host,
    }.items():
        move = {"workload_id": workload.id, "host_id": host_id}
        assert reason in session.call("move_workload", move).text


def test_only_a_host_with_the_zone_and_disk_asked_for_passes():
    account = start("drain-host").task.state
    verdicts = []
    for host in account.hosts.values():
        session = start("drain-host")
        move = session.reference[-1].arguments
        if session.call("move_workload", move | {"host_id": host.id}).ok:
            verdicts.append(not session.problems())
            right = account.hosts[move["host_id"]]
            assert verdicts[-1] == ((host.zone, host.disk) == (right.zone, right.disk))
    assert (verdicts.count(True), verdicts.count(False)) == (1, 6)


@pytest.mark.parametrize("complexity", [2, 3, 10])
def test_moving_everything_to_the_roomiest_host_fails(complexity):
    session = start("drain-host", complexity)
    hosts = [host for host in session.task.state.hosts.values() if not host.cordoned]
    roomiest = max(hosts, key=lambda host: host.free_gb)
    for step in session.reference:
        if step.tool == "move_workload":
            session.call(step.tool, step.arguments | {"host_id": roomiest.id})
    assert session.problems()


def test_a_wildcard_covers_one_label():
    session = start("rotate-certificate")
    account, install = session.task.state, session.reference[-1].arguments
    shallow = next(c for c in account.certificates.values() if c.covers == f"*.{account.domain}")
    assert not session.call("install_certificate", install | {"certificate_id": shallow.id}).ok


def test_backends_go_first_and_restarts_one_at_a_time():
    session = start("rotate-certificate", 60)
    renewal = {"certificate_id": session.reference[1].arguments["certificate_id"]}
    endpoints = list(session.task.state.endpoints.values())
    front = next(endpoint for endpoint in endpoints if endpoint.backend)
    assert (
        "backend" in session.call("install_certificate", renewal | {"endpoint_id": front.id}).text
    )
    first, second, *_ = endpoints
    first.needs_restart = True
    install = renewal | {"endpoint_id": first.id}
    assert not session.call("install_certificate", install).ok
    assert session.call("set_traffic", {"endpoint_id": first.id, "enabled": False}).ok
    assert not session.call("set_traffic", {"endpoint_id": second.id, "enabled": False}).ok
    assert session.call("install_certificate", install).ok


def test_the_last_admin_cannot_step_down():
    session = start("repair-drift")
    admin = next(iter(session.task.state.roles))
    assert not session.call("grant_role", {"email": admin, "role": "viewer"}).ok
