"""Makes a new database with one superuser, and serves it on a free port of loopback."""

import django
from django.core.management import call_command

django.setup()
call_command("migrate", verbosity=0)
call_command("createsuperuser", interactive=False, verbosity=0)
call_command("runserver", "127.0.0.1:0", "--noreload", "--insecure", "--skip-checks")
