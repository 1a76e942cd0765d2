"""The `tagsite` program."""

import gc
import os
import sys

# Written out, so that asking for help need not load the site.
OVERVIEW = """\
usage: tagsite COMMAND [--help]

  serve          Run the site, a worker and the scheduler
  import_data    Read files, folders or archives into a collection
  export_data    Write a whole collection as JSON Lines
  vocabulary     Close a collection to its vocabulary, or choose the language of its names
  export_vocabulary
                 Write a collection's tags as SKOS
  train          Train models and put them live
  encode         Get a collection ready for search by meaning
  tune           Search a model's parameters
  evaluate       Compare models in a report
  suggest        Suggest tags for a file of queries
  predict        Predict relevance for a file of item-tag pairs
  export_genome  Write every item's relevance for every surveyed tag
  disagreement   Show how far raters disagree
  create_token   Make a token for the API
  prepare        Load the sample or your own data, and train the first models
  web, worker, scheduler
                 The three parts of `serve`, to run apart
  is_listening   Check that a worker or the scheduler is alive
  dumpdata, loaddata
                 Move a whole site to another database

`tagsite help` also lists Django's commands, such as createsuperuser and changepassword.
"""
NEED_NO_TABLES = {"help", "version", "check", "makemigrations", "migrate", "showmigrations", "spectacular"}
SET_UP_THE_SITE = {"prepare", "serve", "web"}


def main() -> None:
    if sys.argv[1:] in ([], ["--help"], ["-h"]):
        print(OVERVIEW, end="")
        return
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tagsite.settings")
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line
    from django.db import OperationalError

    from tagsite.supervisor import end_with_supervisor

    end_with_supervisor()
    try:
        django.setup()
        # By default the collector walks everything loaded, again and again, while a batch of rows is built.
        gc.freeze()
        gc.set_threshold(50_000)
        if sys.argv[1] not in NEED_NO_TABLES and not {"--help", "-h", "--version"} & set(sys.argv):
            _ready_database(sys.argv[1])
        execute_from_command_line(["tagsite", *sys.argv[1:]])
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # as when piped into `head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except OperationalError as error:
        sys.exit(f"The database is not usable: {error}")
    except (ImproperlyConfigured, OSError) as error:
        sys.exit(str(error))


def _ready_database(command: str) -> None:
    from django.db import connection

    from tagsite import first_start

    if connection.vendor == "sqlite" or command in SET_UP_THE_SITE:
        first_start.migrate()
    elif not first_start.is_current():
        sys.exit("The database is not up to date. Run `tagsite migrate`.")
