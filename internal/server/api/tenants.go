package api

import (
	"net/http"

	"github.com/basisd/basisd/internal/server/tenancy"
)

func createVisitor(r *request) error {
	key, err := r.service.NewVisitor()
	return r.reply(http.StatusCreated, object{"tenant": tenancy.PlaygroundTenant, "api_key": key}, err)
}

func listBundles(r *request) error {
	bundles, err := r.service.Bundles(r.caller)
	return r.reply(http.StatusOK, page("bundles", bundles, ""), err)
}

func listDemos(r *request) error {
	demos, err := r.service.Demos(r.ctx, r.caller)
	return r.reply(http.StatusOK, page("demos", demos, ""), err)
}

func createTenant(r *request) error {
	var in struct {
		ID string `json:"id"`
		tenancy.Settings
	}
	if err := r.decode(smallBody, &in); err != nil {
		return err
	}
	key, err := r.service.CreateTenant(r.ctx, r.caller, in.ID, in.Settings)
	return r.reply(http.StatusCreated, object{"id": in.ID, "api_key": key}, err)
}

func listTenants(r *request) error {
	tenants, err := r.service.Tenants(r.ctx, r.caller)
	return r.reply(http.StatusOK, page("tenants", tenants, ""), err)
}

func getTenant(r *request, t *tenancy.Tenant) error { return r.reply(http.StatusOK, t, nil) }

func changeTenant(r *request, t *tenancy.Tenant) error {
	if err := r.decode(smallBody, &t.Settings); err != nil {
		return err
	}
	return r.reply(http.StatusOK, t, t.Save(r.ctx))
}

func deleteTenant(r *request, t *tenancy.Tenant) error {
	return r.reply(http.StatusNoContent, nil, t.Delete(r.ctx))
}

func createKey(r *request, t *tenancy.Tenant) error {
	key, err := t.NewKey(r.ctx)
	return r.reply(http.StatusCreated, object{"id": t.ID, "api_key": key}, err)
}

func createShipKey(r *request, t *tenancy.Tenant) error {
	key, err := t.NewShipKey(r.ctx)
	return r.reply(http.StatusCreated, object{"id": t.ID, "api_key": key}, err)
}

func getUsage(r *request, t *tenancy.Tenant) error {
	usage, err := t.Usage(r.ctx)
	return r.reply(http.StatusOK, usage, err)
}
