import itertools

import pytest

from ato_addons.proxy import Proxy
from ato_aous.language.facts import Facts
from ato_aous.language.profile import Profile
from support import rawhttp


@pytest.fixture
def upstream():
    server = rawhttp.Upstream()
    yield server
    server.close()


@pytest.fixture
def make_proxy(upstream, tmp_path):
    numbers = itertools.count()

    def make(condition="ato", unit=None, profile=None, facts=None, **options):
        options = {"upstream": upstream.url, "log": tmp_path / f"{next(numbers)}.log", **options}
        return Proxy(unit or rawhttp.unit(), profile or Profile(), facts or Facts(), condition, **options)

    return make
