"""The thesis's footing in OpenSeesPy, built anew for each soil."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import ucqlab as uq


def _load():
    """OpenSeesPy's module. On Linux it needs its own libraries on the path at start-up."""
    if linux := find_spec("openseespylinux"):
        libraries = str(Path(linux.origin).parent / "lib")
        if libraries not in os.environ.get("LD_LIBRARY_PATH", ""):
            os.execve(sys.executable, sys.orig_argv, os.environ | {"LD_LIBRARY_PATH": libraries})
    import openseespy.opensees

    return openseespy.opensees


ops, footing = _load(), uq.Footing()
_HELD = np.isin(footing.basis.nodal_dofs, footing.fixed).T.astype(int).tolist()
_FORCES = footing.load[footing.basis.nodal_dofs].T.tolist()
_NODES = footing.mesh.p.T.tolist()
_ELEMENTS = footing.mesh.t[::-1].T.tolist()  # anticlockwise
_CENTRE = _NODES.index([0, 30])


def settlement(material, laws, *, system, algorithm, steps=1):
    """The settlement with a list of the `material`'s parameters for each element, or NaN."""
    ops.wipe()
    ops.model("basic", "-ndm", 2, "-ndf", 2)
    ops.timeSeries("Linear", 1)
    ops.pattern("Plain", 1, 1)
    for node, place in enumerate(_NODES):
        ops.node(node, *place)
        if any(_HELD[node]):
            ops.fix(node, *_HELD[node])
        if any(_FORCES[node]):
            ops.load(node, *_FORCES[node])
    for tag, (corners, law) in enumerate(zip(_ELEMENTS, laws, strict=True), 1):
        ops.nDMaterial(material, tag, *law)
        ops.element("quad", tag, *corners, 1.0, "PlaneStrain", tag)
    ops.system(system)
    ops.numberer("Plain")
    ops.constraints("Plain")
    ops.test("NormUnbalance", 1e-6 * np.linalg.norm(footing.load), 25)
    ops.integrator("LoadControl", 1 / steps)
    ops.algorithm(algorithm)
    ops.analysis("Static")
    return -ops.nodeDisp(_CENTRE, 2) if ops.analyze(steps) == 0 else np.nan
