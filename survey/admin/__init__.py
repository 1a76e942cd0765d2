from survey.admin import raters, studies

__all__ = ["raters", "studies"]
