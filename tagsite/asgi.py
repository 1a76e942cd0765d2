from tagsite import wsgi
from tagsite.serving.gateway import Gateway

application = Gateway(wsgi.application)
