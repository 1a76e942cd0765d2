from survey.admin import labels, raters, studies

__all__ = ["labels", "raters", "studies"]
