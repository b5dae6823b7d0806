/** Keeps the number of pending approvals on the toolbar's icon. */

export {};
