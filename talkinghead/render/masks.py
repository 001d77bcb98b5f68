"""Small operations on masks and pictures that all the parts share."""

import cv2
import numpy as np
import scipy


def blurred(image: np.ndarray, sigma: float, sigma_y: float = 0) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma, sigmaY=sigma_y)


def resized(image: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if size[0] < image.shape[1] else cv2.INTER_LINEAR)


def shrunk(image: np.ndarray, factor: float) -> np.ndarray:
    return resized(image, tuple(max(4, round(n * min(factor, 1))) for n in image.shape[1::-1]))


def remap(
    image: np.ndarray, points: np.ndarray, how: int = cv2.INTER_LINEAR, border: int = cv2.BORDER_REPLICATE
) -> np.ndarray:
    return cv2.remap(image, points, None, how, borderMode=border)


def grey(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def with_alpha(colours: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """Premultiplied RGBA, as float32."""
    return np.dstack([colours * alpha[..., None], alpha]).astype(np.float32)


def polygon_mask(polygon: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return cv2.fillPoly(np.zeros(shape[:2], np.uint8), [polygon.round().astype(np.int32)], (1,)) > 0


def disc(radius: float) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * max(1, round(radius)) + 1,) * 2)


def opened(mask: np.ndarray, radius: float) -> np.ndarray:
    """The mask without what is too thin to hold a disc."""
    return cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, disc(radius)) > 0


def joined_to(mask: np.ndarray, seed: np.ndarray, connectivity: int = 8) -> np.ndarray:
    """The connected parts of `mask` that reach `seed`."""
    labels = cv2.connectedComponents(mask.astype(np.uint8), connectivity=connectivity)[1]
    return np.isin(labels, np.unique(labels[seed & mask]))


def rim_of(shape: tuple[int, ...]) -> np.ndarray:
    return np.pad(np.zeros((shape[0] - 2, shape[1] - 2), bool), 1, constant_values=True)


def distance_to(mask: np.ndarray) -> np.ndarray:
    """Pixels from each pixel to the nearest one of the mask."""
    return cv2.distanceTransform(np.logical_not(mask).astype(np.uint8), cv2.DIST_L2, 5).clip(max=sum(mask.shape))


def diffused(
    values: np.ndarray, held: np.ndarray, down: np.ndarray, across: np.ndarray, pull: np.ndarray | float = 0
) -> np.ndarray:
    """`values` where they are `held`, and elsewhere as an elastic membrane would carry them on.

    `down` and `across` are the stiffness between neighbouring pixels, and `pull` that of springs toward zero.
    """
    if held.all():
        return values
    index = np.arange(held.size).reshape(held.shape)
    ends = np.r_[index[:-1].ravel(), index[:, :-1].ravel()], np.r_[index[1:].ravel(), index[:, 1:].ravel()]
    links = scipy.sparse.csr_matrix((np.r_[down.ravel(), across.ravel()], ends), shape=(held.size,) * 2)
    links += links.T
    system = (scipy.sparse.diags(np.ravel(links.sum(1)) + np.ravel(pull) + 1e-6) - links).tocsr()[index[~held]]
    carried = values.copy()
    carried[~held] = scipy.sparse.linalg.splu(system[:, index[~held]].tocsc()).solve(
        -system[:, index[held]] @ values[held]
    )
    return carried
