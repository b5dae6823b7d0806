// Written by scripts/write_typescript_constants.py.
// prettier-ignore
export const ERROR_NAMES = {"400": "InvalidRequestError", "401": "AuthenticationError", "402": "ForbiddenError", "403": "ForbiddenError", "404": "NotFoundError", "409": "ConflictError", "410": "SessionClosedError", "413": "InvalidRequestError", "429": "LimitError", "503": "UnavailableError"} as const;
// prettier-ignore
export const REF_PATTERN = "^(?:@|\\[?ref=)?e(\\d{1,15})\\]?$" as const;
// prettier-ignore
export const ACTION_DETAILS = {"navigate": ["url"], "fill": ["text"], "type": ["text"], "insert_text": ["text"], "authenticate": ["credential"], "press": ["key"], "key_down": ["key"], "key_up": ["key"], "select": ["options"], "wait": ["text", "url"], "evaluate": ["expression"], "dialog": ["text"], "new_tab": ["url"], "switch_tab": ["tab"], "close_tab": ["tab"], "fill_credential": ["credential", "field"]} as const;
