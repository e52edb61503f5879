"""Why a column is no feature."""


class Reason:
    IGNORED = "ignored"
    NOT_NAMED = "not among the features given"
    UNNAMED = "unnamed, like an index"
    IDENTIFIER = "named like an identifier"
    ROW_NUMBERS = "whole numbers that number the rows"
    TEXT = "text"
    NOTES = "notes"
    DATES = "dates or times"
    RARE_LEVELS = "text with under five rows for each value"
    SAME_NAME = "text under a name that another column has too"
    EMPTY = "empty"
    NEARLY_EMPTY = "nearly empty"
    CONSTANT = "constant"
    LABEL_IN_DISGUISE = "gives the label away"
