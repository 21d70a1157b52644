"""The whole picture in another basis: moments, Zernike's polynomials, cosines and wavelets."""

from functools import cache
from math import comb

import numpy as np

from patrec_dask.features.family import Values, family, named
from patrec_dask.page import PICTURE, Floats, Grey

ORDER = 4  # of the central moments
COSINES = 9
_POWERS = [(p, q) for p in range(ORDER + 1) for q in range(ORDER + 1) if 2 <= p + q <= ORDER]
_HU_DEGREES = np.array([1, 2, 2, 2, 4, 3, 4])
_ZERNIKE = [(n, m) for n in range(1, 16) for m in range(-n, n + 1, 2)]
_ZERNIKE_NAMES = [f"{n},{m}" for n, m in _ZERNIKE]


@family([f"moment-y{p}-x{q}" for p, q in _POWERS], lowest=-1)
def moments(pictures: Grey) -> Floats:
    """Central moments, whatever the glyph's size, softly held within -1 and 1."""
    return np.tanh(normalised_moments(pictures)[(*zip(*_POWERS, strict=True),)].T)


@family(named("hu", range(1, 8)), lowest=-1)
def hu(pictures: Grey) -> Floats:
    """Each is rooted by its degree, which brings all seven to one scale."""
    invariants = hu_invariants(normalised_moments(pictures)).T
    return np.asarray(np.tanh(np.sign(invariants) * np.abs(invariants) ** (1 / _HU_DEGREES)))


@family(named("zernike-size", _ZERNIKE_NAMES))
def zernike_magnitude(pictures: Grey) -> Values:
    return np.asarray(np.hypot(*np.split(zernike.measure(pictures), 2, axis=1)).astype(np.float32))


@family(named("zernike-real", _ZERNIKE_NAMES), lowest=-1)
def zernike_real(pictures: Grey) -> Values:
    return _flat(pictures) @ _zernike_basis()[:, : len(_ZERNIKE)]


@family(named(("zernike-real", "zernike-imaginary"), _ZERNIKE_NAMES), lowest=-1)
def zernike(pictures: Grey) -> Values:
    """Orders 1 to 15, on the circle around the picture."""
    return _flat(pictures) @ _zernike_basis()


@family(named("dct", COSINES, COSINES), lowest=-1)
def dct(pictures: Grey) -> Values:
    angles = np.pi / PICTURE * np.outer(np.arange(PICTURE) + 0.5, np.arange(COSINES))
    return _in_basis(pictures, np.cos(angles))


@family(named("haar", 16, 16), lowest=-1)
def wavelets(pictures: Grey) -> Values:
    """Haar's, along the rows and then the columns, without the finest level."""
    basis = np.ones((1, 1))
    while len(basis) < PICTURE:
        basis = np.hstack([np.kron(basis, [[1], [1]]), np.kron(np.eye(len(basis)), [[1], [-1]])])
    return _in_basis(pictures, basis[:, :16])


def normalised_moments(pictures: Grey) -> Floats:
    """(order in y, order in x, glyph), with full ink weighing 1."""
    orders = np.arange(ORDER + 1)
    raw = (_flat(pictures) @ _monomials()).T.astype(np.float64).reshape(ORDER + 1, ORDER + 1, -1)
    mass = raw[0, 0].clip(1e-3)
    binomials = np.array([[comb(p, i) for i in orders] for p in orders])[:, :, None]
    down, across = (
        binomials * np.vander(-first / mass, ORDER + 1, True).T[np.abs(orders[:, None] - orders)]
        for first in (raw[1, 0], raw[0, 1])
    )
    central = np.einsum("pjn,qjn->pqn", np.einsum("pin,ijn->pjn", down, raw), across)
    scales = np.vander(mass**-0.5, 2 * ORDER + 3, True).T
    return np.asarray(central * scales[orders[:, None] + orders + 2])


def hu_invariants(eta: Floats) -> Floats:
    """From Flusser's complex moments, in which all seven are short."""
    c20 = eta[2, 0] - eta[0, 2] + 2j * eta[1, 1]
    c21 = eta[3, 0] + eta[1, 2] + 1j * (eta[2, 1] + eta[0, 3])
    c30 = eta[3, 0] - 3 * eta[1, 2] + 1j * (3 * eta[2, 1] - eta[0, 3])
    c12_twice = c21.conj() ** 2
    twist, sizes = c30 * c12_twice * c21.conj(), np.abs([c20, c30, c21]) ** 2
    return np.array([eta[2, 0] + eta[0, 2], *sizes, twist.real, (c20 * c12_twice).real, twist.imag])


def _flat(pictures: Grey) -> Values:
    return pictures.reshape(len(pictures), -1).astype(np.float32)


def _in_basis(pictures: Grey, columns: Floats) -> Values:
    """Scaled so that a picture all of ink has a first term of 1."""
    basis = (columns / np.linalg.norm(columns, axis=0)).astype(np.float32)
    across = pictures.astype(np.float32).reshape(-1, PICTURE) @ (basis / (255 * PICTURE))
    return np.asarray(basis.T @ across.reshape(len(pictures), PICTURE, -1))


@cache
def _monomials() -> Values:
    powers = np.vander(np.arange(PICTURE) - (PICTURE - 1) / 2, ORDER + 1, True)
    return np.asarray(np.kron(powers, powers) / 255, np.float32)


@cache
def _zernike_basis() -> Values:
    from scipy.special import eval_jacobi

    radius = PICTURE / np.sqrt(2)
    y, x = (np.indices((PICTURE, PICTURE)).reshape(2, -1, 1) - (PICTURE - 1) / 2) / radius
    (n, m), rho = np.array(_ZERNIKE).T, np.hypot(x, y)
    k = (n - np.abs(m)) // 2
    radial = (-1) ** k * rho ** np.abs(m) * eval_jacobi(k, np.abs(m), 0, 1 - 2 * rho**2)
    basis = (n + 1) / np.pi * radial * np.exp(-1j * m * np.arctan2(y, x)) / (255 * radius**2)
    return np.hstack([basis.real, basis.imag]).astype(np.float32)
