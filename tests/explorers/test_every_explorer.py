import param
import pytest

from ucqlab.explorers import gallery

every_explorer = pytest.mark.parametrize(
    "kind", gallery.every_explorer().values(), ids=lambda each: each.__name__
)


def extremes(parameter):
    if isinstance(parameter, param.Selector):
        return list(parameter.objects)[:: max(1, len(parameter.objects) - 1)]
    if isinstance(parameter, param.Boolean):
        return [not parameter.default]
    return parameter.bounds if type(parameter) in (param.Number, param.Integer) else []


@every_explorer
def test_extreme_settings_give_a_picture_or_a_message(kind):
    explorer = kind()
    explorer.__panel__().get_root()
    for name in explorer.param:
        default = getattr(explorer, name)
        for value in extremes(explorer.param[name]):
            explorer.summary.value = ""
            with param.discard_events(explorer):
                setattr(explorer, name, value)
            explorer.param.trigger(name)
            assert explorer.summary.value, (name, value)
            with param.discard_events(explorer):
                setattr(explorer, name, default)


@every_explorer
def test_its_code_runs_alone(kind, capsys):
    exec(kind().code(), {})
    assert capsys.readouterr().out
