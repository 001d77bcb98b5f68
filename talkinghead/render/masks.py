"""Small operations on masks and pictures that all the parts share."""

import cv2
import numpy as np
import scipy


def blurred(image: np.ndarray, sigma: float, sigma_y: float = 0) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma, sigmaY=sigma_y)


def resized(image: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if size[0] < image.shape[1] else cv2.INTER_LINEAR)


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
