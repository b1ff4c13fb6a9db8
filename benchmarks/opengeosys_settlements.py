"""Make `tests/mechanics/data/opengeosys.json`: the thesis's footing solved by OpenGeoSys.

The soils are the thesis's, with a mean cohesion of 30 or 20 kPa so that they yield. OpenGeoSys
rounds the yield surface (Abbo and Sloan 1995), and takes 40 equal load steps.
"""

import json
import subprocess
import tempfile
from importlib.metadata import version
from pathlib import Path

import meshio
import numpy as np

import ucqlab as uq

TARGET = Path(__file__).parents[1] / "tests/mechanics/data/opengeosys.json"
SOILS_BY_COHESION = {30e3: 16, 20e3: 14}
STEPS = 40
VARYING = {"YoungModulus": "modulus", "Cohesion": "cohesion", "FrictionAngle": "friction_angle"}
CONSTANT = {
    "PoissonRatio": 0.3,
    "DilatancyAngle": 1,
    "TransitionAngle": 29,
    "TensionCutOffParameter": 100,
}
SUPPORTS = [("axis", 0, "Dirichlet"), ("side", 0, "Dirichlet"), ("base", 1, "Dirichlet")]

footing = uq.Footing()
x, y = footing.mesh.p


def tag(name, *children, **fields):
    inner = "".join([*(f"<{key}>{value}</{key}>" for key, value in fields.items()), *children])
    return f"<{name}>{inner}</{name}>"


def constant(name, values):
    return tag("parameter", tag("name", name), type="Constant", values=values)


def project():
    material = (
        f'<material_property name="{name}" parameter="{name}"/>' for name in VARYING | CONSTANT
    )
    law = tag("material_properties", *material)
    process = tag(
        "process",
        tag("name", "soil"),
        tag("constitutive_relation", law, type="MFront", behaviour="MohrCoulombAbboSloan"),
        tag("process_variables", process_variable="displacement"),
        type="SMALL_DEFORMATION",
        integration_order=2,
        specific_body_force="0 0",
    )
    steps = tag("timesteps", tag("pair", repeat=STEPS, delta_t=1 / STEPS))
    stepping = (
        tag("nonlinear_solver", "newton")
        + tag("convergence_criterion", type="DeltaX", norm_type="NORM2", abstol=1e-10)
        + tag("time_discretization", type="BackwardEuler")
        + tag("time_stepping", steps, type="FixedTimeStepping", t_initial=0, t_end=1)
    )
    output = tag(
        "output",
        tag("timesteps", tag("pair", repeat=1, each_steps=STEPS)),
        tag("variables", variable="displacement"),
        type="VTK",
        prefix="result",
        suffix="_{:timestep}",
        data_mode="Ascii",
    )
    parameters = [
        *(
            tag("parameter", tag("name", name), type="MeshElement", field_name=field)
            for name, field in VARYING.items()
        ),
        *(constant(name, value) for name, value in CONSTANT.items()),
        constant("zero", 0),
        constant("at_rest", "0 0"),
        constant("full", -footing.pressure),
        tag("parameter", tag("name", "load"), type="CurveScaled", curve="ramp", parameter="full"),
    ]
    conditions = [
        tag("boundary_condition", mesh=edge, type=kind, component=axis, parameter="zero")
        for edge, axis, kind in SUPPORTS
    ]
    conditions.append(
        tag("boundary_condition", mesh="strip", type="Neumann", component=1, parameter="load")
    )
    variable = tag(
        "process_variable",
        tag("name", "displacement"),
        tag("boundary_conditions", *conditions),
        components=2,
        order=1,
        initial_condition="at_rest",
    )
    density = tag("property", tag("name", "density"), type="Constant", value=0)
    solid = tag("phases", tag("phase", tag("properties", density), type="Solid"))
    newton = tag(
        "nonlinear_solver", tag("name", "newton"), type="Newton", max_iter=100, linear_solver="lu"
    )
    lu = tag("linear_solver", tag("name", "lu"), tag("eigen", solver_type="SparseLU"))
    return tag(
        "OpenGeoSysProject",
        tag(
            "meshes", *(tag("mesh", f"{n}.vtu") for n in ("soil", "axis", "side", "base", "strip"))
        ),
        tag("processes", process),
        tag("media", tag("medium", solid)),
        tag("time_loop", tag("processes", f'<process ref="soil">{stepping}</process>'), output),
        tag("parameters", *parameters),
        tag("curves", tag("curve", tag("name", "ramp"), coords="0 1", values="0 1")),
        tag("process_variables", variable),
        tag("nonlinear_solvers", newton),
        tag("linear_solvers", lu),
    )


def write_meshes(folder, soil):
    points, quads = np.column_stack([x, y, 0 * x]), footing.mesh.t[::-1].T
    fields = {name: [np.array(values, float)] for name, values in soil.items()}
    meshio.write_points_cells(folder / "soil.vtu", points, {"quad": quads}, cell_data=fields)
    edges = {"axis": x == 0, "side": x == 60, "base": y == 0, "strip": (y == 30) & (x <= 5)}
    for name, on_edge in edges.items():
        nodes = np.flatnonzero(on_edge)
        facets = np.flatnonzero(on_edge[footing.mesh.facets].all(axis=0))
        meshio.write_points_cells(
            folder / f"{name}.vtu",
            points[nodes],
            {"line": nodes.searchsorted(footing.mesh.facets[:, facets].T)},
            point_data={"bulk_node_ids": nodes.astype(np.uint64)},
            cell_data={"bulk_element_ids": [footing.mesh.f2t[0, facets].astype(np.uint64)]},
        )


def settlement(soil):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_meshes(folder, soil)
        (folder / "footing.prj").write_text(project())
        command = ["ogs", "footing.prj", "-l", "error"]
        subprocess.run(command, cwd=folder, check=True)
        moved = meshio.read(folder / f"result_{STEPS}.vtu").point_data["displacement"]
    return float(-moved[(x == 0) & (y == 30), 1][0])


def main():
    rng, cases = np.random.default_rng(0), []
    kernel = uq.SeparableExponential(length=(30, 10))
    field = uq.RandomField(kernel, footing.centres, uq.normal(mean=1, cov=0.2))
    for cohesion, count in SOILS_BY_COHESION.items():
        for _ in range(count):
            e, c, phi = field.sample(3, rng=rng)
            soil = {
                "modulus": np.round(50e6 * e, -5).tolist(),
                "cohesion": np.round(cohesion * c, -2).tolist(),
                "friction_angle": np.round(25 * phi, 1).tolist(),
            }
            cases.append(soil | {"settlement": settlement(soil)})
    about = {"format": 1, "program": f"OpenGeoSys {version('ogs')}", "script": Path(__file__).name}
    lines = ",\n".join(json.dumps(case, separators=(",", ":")) for case in cases)
    TARGET.write_text(f'{json.dumps(about)[:-1]}, "soils": [\n{lines}\n]}}\n')

    soils = {name: [case[name] for case in cases] for name in VARYING.values()}
    ours, theirs = footing.settlement(**soils), np.array([case["settlement"] for case in cases])
    added = theirs / footing.settlement(soils["modulus"]) - 1
    print(
        f"Yielding adds up to {added.max():.0%}, and 5% or more in {(added >= 0.05).sum()} soils."
    )
    print(f"ucqlab differs by at most {abs(ours / theirs - 1).max():.2%}.")


if __name__ == "__main__":
    main()
