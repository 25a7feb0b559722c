"""Mounts our own pages, ahead of allauth's."""

from django.urls import path

from keepwell.workspaces.accounts import views

app_name = "accounts"
urlpatterns = [
    path("link/<token>/", views.link, name="link"),
    path("invitation/<token>/", views.invitation, name="invitation"),
    path("workspaces/new/", views.new_workspace, name="new_workspace"),
    path("delete/", views.delete_account, name="delete_account"),
    path("again/", views.sign_in_again, name="sign_in_again"),
    path("password/reset/", views.reset_password),
]
