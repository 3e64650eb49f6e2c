"""Prints as JSON what OpenUSD makes of a scene at the given times. It runs apart, since it has its own libstdc++.

python3 read_with_usd.py SCENE TIME...
"""

import json
import sys

from pxr import Usd, UsdGeom, UsdShade, UsdValidation, UsdVol


def material(prim):
    return UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial()[0].GetPrim().GetName()


def rows(vectors):
    return [list(vector) for vector in vectors or []]


def describe_mesh(mesh, codes):
    points, parent = mesh.GetPointsAttr(), mesh.GetPrim().GetParent()
    matrices = [mesh.ComputeLocalToWorldTransform(code) for code in codes]
    subsets = UsdShade.MaterialBindingAPI(mesh).GetMaterialBindSubsets()
    return {
        "group": parent.GetAttribute("pumice:name").Get(),
        "samples": [points.GetNumTimeSamples(), len(mesh.GetTimeSamples())],
        "world": [rows(matrix.Transform(point) for point in points.Get(code)) for matrix, code in zip(matrices, codes)],
        "uv": rows(mesh.GetPrim().GetAttribute("primvars:st").Get()),
        "named": [child.GetAttribute("pumice:name").Get() for child in mesh.GetPrim().GetChildren()],
        "corners": list(mesh.GetFaceVertexIndicesAttr().Get()),
        "material": material(mesh.GetPrim()),
        "subsets": {material(subset.GetPrim()): list(subset.GetIndicesAttr().Get()) for subset in subsets},
    }


def describe_debris(instancer, code):
    matrices = instancer.ComputeInstanceTransformsAtTime(code, code)
    return {
        "ids": list(instancer.GetIdsAttr().Get(code)),
        "tips": rows(matrix.Transform((1, 0, 0)) for matrix in matrices),
        "velocities": rows(instancer.GetVelocitiesAttr().Get(code)),
        "ages": list(UsdGeom.PrimvarsAPI(instancer).GetPrimvar("age").Get(code)),
    }


def describe_gas(volume, code):
    assets = (UsdVol.OpenVDBAsset.Get(stage, path) for path in volume.GetFieldPaths().values())
    files = {each.GetFieldNameAttr().Get(): each.GetFilePathAttr().Get(code).resolvedPath for each in assets}
    return {"files": files, "extent": rows(volume.GetExtentAttr().Get(code))}


def describe_particles(points, code):
    smoke = UsdGeom.PrimvarsAPI(points).GetPrimvar("smoke")
    return {"points": rows(points.GetPointsAttr().Get(code)), "smoke": list(smoke.Get(code))}


def describe_liquid(mesh, code):
    corners = list(mesh.GetFaceVertexIndicesAttr().Get(code))
    return {"points": rows(mesh.GetPointsAttr().Get(code)), "corners": corners}


stage = Usd.Stage.Open(sys.argv[1])
codes = [round(float(time) * stage.GetTimeCodesPerSecond(), 6) for time in sys.argv[2:]]
validators = UsdValidation.ValidationContext(UsdValidation.ValidationRegistry().GetOrLoadAllValidators())
scene = {
    "faults": [fault.GetMessage() for fault in validators.Validate(stage)],
    "units": [UsdGeom.GetStageUpAxis(stage), UsdGeom.GetStageMetersPerUnit(stage)],
    "codes": [stage.GetStartTimeCode(), stage.GetEndTimeCode()],
    "bodies": {},
}
for prim in stage.Traverse():
    if prim.GetName().startswith("bod") and prim.IsA(UsdGeom.Mesh):
        scene["bodies"][prim.GetName()] = describe_mesh(UsdGeom.Mesh(prim), codes)
    if prim.GetName() == "surface":
        scene["surface"] = [describe_liquid(UsdGeom.Mesh(prim), code) for code in codes]
    for kind, describe in (
        (UsdGeom.PointInstancer, describe_debris),
        (UsdVol.Volume, describe_gas),
        (UsdGeom.Points, describe_particles),
    ):
        if prim.IsA(kind):
            scene[prim.GetName()] = [describe(kind(prim), code) for code in codes]
json.dump(scene, sys.stdout)
