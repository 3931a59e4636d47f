"""MLflow's client, which here opens a store only once it is known to be safe to open."""

from typing import Any

from mlflow import MlflowClient

from reportgen.tracking.errors import faults_explained
from reportgen.tracking.registry import registry_uri
from reportgen.tracking.store_check import check_registry, check_tracking_store, local_folder


class CheckedClient(MlflowClient):
    def __init__(self, address: str) -> None:
        check_tracking_store(address)
        with faults_explained(address, Exception):
            super().__init__(address)
            if address.startswith(("databricks", "azureml")):
                # These log in through libraries with errors of their own, which are explained only here.
                self.search_experiments(max_results=1)
        # A folder can hold runs and no registry. Any other store holds both.
        self._is_registry_checked = registry_uri(self) == address and not local_folder(address)

    def _get_registry_client(self) -> Any:
        """Every call to the registry passes here, so work that needs none is not refused for want of one."""
        if not self._is_registry_checked:
            check_registry(registry_uri(self))
            self._is_registry_checked = True
        return super()._get_registry_client()  # type: ignore[no-untyped-call]
