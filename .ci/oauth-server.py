"""Django OAuth Toolkit and Django REST Framework, with their default rules for grants and tokens.

Usage: oauth-server.py PORT

/o                         the issuer, with OpenID Connect and the device grant; every visitor is signed in as ada
/me                        the token's user
/expire                    POST: makes the token that signs it expire now
/numbered, /offset, /cursor   the numbers 1 to 25, under each of the framework's three paginators
"""

import sys

import django
from django.conf import settings
from jwcrypto.jwk import JWK

settings.configure(
    SECRET_KEY="for tests", ALLOWED_HOSTS=["127.0.0.1"], ROOT_URLCONF=__name__, USE_TZ=True,
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "oauth.sqlite",
                           "OPTIONS": {"timeout": 30, "transaction_mode": "IMMEDIATE"}}},
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "oauth2_provider", "rest_framework"],
    MIDDLEWARE=[__name__ + ".signed_in"],
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    OAUTH2_PROVIDER={
        "OIDC_ENABLED": True,
        "OIDC_RSA_PRIVATE_KEY": JWK.generate(kty="RSA", size=2048).export_to_pem(True, None).decode(),
        "SCOPES": {"read": "Read", "openid": "Sign in"},
        "OAUTH_DEVICE_VERIFICATION_URI": f"http://127.0.0.1:{sys.argv[1]}/o/device/",
    },
    REST_FRAMEWORK={
        "DEFAULT_AUTHENTICATION_CLASSES": ["oauth2_provider.contrib.rest_framework.OAuth2Authentication"],
        "DEFAULT_PERMISSION_CLASSES": ["oauth2_provider.contrib.rest_framework.TokenHasScope"],
        "PAGE_SIZE": 10,
    },
)
django.setup()

from django.contrib.auth.models import Group, User
from django.core.management import call_command
from django.core.servers.basehttp import WSGIServer, run
from django.core.wsgi import get_wsgi_application
from django.urls import include, path
from django.utils import timezone
from oauth2_provider.models import Application
from rest_framework import generics, pagination, serializers, views
from rest_framework.response import Response


def signed_in(next_step):
    def step(request):
        if request.path.startswith(("/o/authorize/", "/o/device/", "/o/device-confirm/")):
            request.user = User.objects.get(username="ada")
        return next_step(request)

    return step


class Me(views.APIView):
    required_scopes = ["read"]

    def get(self, request):
        return Response({"user": request.user and request.user.username})

    def post(self, request):
        request.auth.expires = timezone.now()
        request.auth.save()
        return Response({})


class Number(serializers.Serializer):
    id = serializers.IntegerField()


class Numbers(generics.ListAPIView):
    required_scopes = ["read"]
    queryset = Group.objects.order_by("id")
    serializer_class = Number


class ById(pagination.CursorPagination):
    ordering = "id"


urlpatterns = [
    path("o/", include("oauth2_provider.urls")),
    path("me", Me.as_view()),
    path("expire", Me.as_view()),
    path("numbered", Numbers.as_view(pagination_class=pagination.PageNumberPagination)),
    path("offset", Numbers.as_view(pagination_class=pagination.LimitOffsetPagination)),
    path("cursor", Numbers.as_view(pagination_class=ById)),
]

call_command("migrate", verbosity=0, skip_checks=True)
User.objects.create(username="ada")
Group.objects.bulk_create(Group(name=str(number)) for number in range(25))
Application.objects.create(
    client_id="machine", client_secret="open sesame:+/%", client_type="confidential",
    authorization_grant_type="client-credentials")
Application.objects.create(
    client_id="app", client_type="public", authorization_grant_type="authorization-code",
    redirect_uris="http://127.0.0.1/callback", skip_authorization=True, algorithm="RS256")
DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"
Application.objects.create(client_id="cli", client_type="public", authorization_grant_type=DEVICE_GRANT)
Application.objects.create(
    client_id="tv", client_secret="sesame", client_type="confidential", authorization_grant_type=DEVICE_GRANT)
WSGIServer.request_queue_size = 128
run("127.0.0.1", int(sys.argv[1]), get_wsgi_application(), threading=True)
